"""A run as one page that needs no other file and runs no script."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path, PurePath
from string import Template

import polars as pl

from kglink.core.errors import OutputError
from kglink.core.graph import Graph
from kglink.io.sparql.kinds import is_url
from kglink.io.write.atomic import check_replaceable, replace_text
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress
from kglink.project.database import now
from kglink.project.decisions import IS_RELATION, PAIR
from kglink.project.facts import captioned
from kglink.project.project import Project
from kglink.project.scores import BINS, by_threshold, histogram

_PAGE = Path(__file__).with_name("report.html")
_ROWS = 20  # of a table
_SAMPLES = 2  # explanations of each kind
_NO_AUDIT = "There is no audit yet. In a project, <code>kglink audit</code> measures the precision on a sample."


def check_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"The report is a web page, and {path} is not named like one. End its name with .html.")
    check_replaceable(path)


def write_report(
    result: LinkResult, path: str | Path, project: Project | None = None, progress: Progress = LOGGED
) -> None:
    """Write the page for a run. In a `project`, it has the decisions and the latest audit too."""
    from kglink.explain.html import STYLE

    check_report(Path(path))
    progress.step("Writing the report")
    state, links, found = result.state, _without_proposals(result), result.state.correspondences
    names = (graph.name if is_url(graph.name) else PurePath(graph.name).name for graph in dict.fromkeys(state.graphs))
    properties, rules = (found.properties, found.transformations) if found else (None, None)
    decisions, audits = (project.view().binding.decided, project.audits()) if project else (None, [])
    thresholds = by_threshold(state.pairs, links, state.threshold)
    page = Template(_PAGE.read_text("utf-8")).substitute(
        title=escape(" and ".join(names)),
        made=escape(f"{f'Run {result.run}, ' if result.run else ''}{now()[:10]}, kglink {version('kglink')}"),
        explanation_style=STYLE,
        figures=_figures(result),
        histogram=_bars(histogram(state.pairs, links)),
        thresholds=_table(["Probability at least", "Links", "Estimated precision"], thresholds),
        audit=escape(str(audits[-1])) if audits else _NO_AUDIT,
        sample=_table(["Probability", "Source", "Its id", "Target", "Its id"], _sample(links, state.graphs)),
        properties=_table(["Source", "Target", "Probability", "Inverse"], properties, "probability"),
        transformations=_table(["Property", "From", "To", "Score", "Seen"], rules, "score"),
        explanations=_explanations(result, decisions) if found or state.parts else "<p>Runs with EAGER have none.</p>",
    )
    replace_text(Path(path), page)


def _without_proposals(result: LinkResult) -> pl.DataFrame:
    """The probability of a broader or narrower match is not on the scale of the others."""
    links, proposed = result.links.table, result.state.relations
    return links if proposed is None else links.join(proposed, [*PAIR, "predicate"], "anti", maintain_order="left")


def _figures(result: LinkResult) -> str:
    report = result.report
    figures = {
        "links": len(result),
        "estimated precision": report.estimated_precision,
        "pairs withheld as doubtful": len(result.withheld),
        "known links": report.known_links,
        **({} if report.relations is None else {"broader and narrower matches proposed": report.relations}),
        "source entities": report.source_entities,
        "target entities": report.target_entities,
        "cardinality": report.cardinality,
    }
    items = "".join(f"<div><dt>{name}</dt><dd>{_text(value)}</dd></div>" for name, value in figures.items())
    remark = report.remark
    return f"<dl>{items}</dl>" + (f"<p>{escape(remark)}</p>" if remark else "")


def _sample(links: pl.DataFrame, graphs: tuple[Graph, Graph]) -> pl.DataFrame:
    """At random from each band of the histogram in turn, or the sure links would be all that there is to see."""
    band = (pl.col("probability") * BINS).floor().clip(upper_bound=BINS - 1)
    rows = links.sample(fraction=1, shuffle=True, seed=0).sort(pl.int_range(pl.len()).over(band), band).head(_ROWS)
    rows = captioned(rows, graphs).sort("probability", *PAIR)
    return rows.select("probability", "source_label", "source", "target_label", "target")


def _bars(counts: pl.DataFrame) -> str:
    """Heights follow the square root, or the sure links would dwarf the doubtful ones."""
    tallest, bars = max(max(counts["linked"] + counts["unlinked"]), 1), []
    for start, linked, unlinked in counts.rows():
        total, label = linked + unlinked, f"{start:.2f} to {start + 1 / BINS:.2f}: {linked:,} linked, {unlinked:,} not"
        parts = f'<i style="flex:{unlinked}"></i><i class="linked" style="flex:{linked}"></i>'
        bar = f'<b style="height:{11 * (total / tallest) ** 0.5:.2f}rem">{parts}</b>'
        bars.append(f'<div role="img" title="{label}">{f"{total:,}" if total else ""}{bar}</div>')
    return "".join(bars)


def _table(header: Sequence[str], frame: pl.DataFrame | None, highest_first: str | None = None) -> str:
    if frame is None or frame.is_empty():
        return "<p>None.</p>"
    frame = frame.sort(highest_first, descending=True, maintain_order=True) if highest_first else frame
    rows = [_row("th", header), *(_row("td", row) for row in frame.head(_ROWS).rows())]
    rest = f"<p>And {len(frame) - _ROWS:,} more.</p>" if len(frame) > _ROWS else ""
    return f"<table>{''.join(rows)}</table>{rest}"


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
    return "–" if value is None else escape(str(value))


def _explanations(result: LinkResult, decisions: pl.DataFrame | None) -> str:
    from kglink.explain import explain
    from kglink.linker.matcher import Matcher

    links = _without_proposals(result).sort("probability", *PAIR)
    if decisions is not None:
        links = links.join(decisions.filter(IS_RELATION), PAIR, "anti", maintain_order="left")
    middle = links.slice(max(_SAMPLES, len(links) // 2), _SAMPLES)
    withheld = result.withheld.sort("probability", *PAIR, descending=[True, False, False])
    samples = {"A typical link": middle, "Among the least sure links": links, "Withheld": withheld}
    if links.is_empty() and withheld.is_empty():
        return "<p>There is no link or doubtful pair to explain.</p>"
    matcher, parts = Matcher(result.state), []
    for kind, pairs in samples.items():
        for pair in captioned(pairs.head(_SAMPLES), result.state.graphs).iter_rows(named=True):
            source, target = (escape(pair[f"{side}_label"] or pair[side]) for side in PAIR)
            body = explain(matcher, pair["source"], pair["target"], decisions, links=links).to_html()
            ids = f"{kind}: {escape(pair['source'])} and {escape(pair['target'])}"
            parts.append(
                f'<article><h3>{source} <span>and</span> {target}</h3><p class="aside">{ids}</p>{body}</article>'
            )
    return "".join(parts)
