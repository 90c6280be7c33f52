"""The lines that sum up a run."""

from typing import TYPE_CHECKING, cast

from kglink.cli.display import say
from kglink.core.report import OTHER_LANGUAGES, UNPROVEN, UNRELATED, Report

if TYPE_CHECKING:
    from kglink.linker.cluster_result import ClusterResult
    from kglink.linker.result import LinkResult

_CHAINS_SHOWN, _PLACEHOLDERS_SHOWN = 3, 10
_CHECK = " They are among the links. Check them before you publish."


def summarize(result: "LinkResult") -> None:
    if hasattr(result, "clusters"):  # linking two inputs never imports that class
        _of_clusters(cast("ClusterResult", result))
    else:
        _of_links(result)
    if result.report.precision_unproven:
        say(f"{UNPROVEN} `kglink audit` measures it.")
    if placeholders := result.report.placeholders[:_PLACEHOLDERS_SHOWN]:
        say(f"Ignored as placeholders: {', '.join(map(repr, placeholders))}.")


def _of_links(result: "LinkResult") -> None:
    report = result.report
    say(
        f"{_count(len(result), 'link')} between {report.source_entities:,} source "
        f"and {report.target_entities:,} target entities."
    )
    if report.why_empty:
        say(report.why_empty)
    if len(result) > (report.relations or 0):
        rounds = _count(report.rounds, "round")
        say(
            f"Matched {report.cardinality} in {rounds}: probability at least {report.threshold:.2f}{_estimate(report)}."
        )
        if report.seem_unrelated:
            say(UNRELATED)
    if report.in_other_languages:
        say(OTHER_LANGUAGES)
    if report.relations is not None:
        say(f"Broader and narrower matches proposed: {report.relations:,}." + _CHECK * bool(report.relations))
    if report.lookup:
        say(report.lookup)
    counts = {
        "Known links": report.known_links,
        "IRIs that both inputs use, which need no link": report.shared_iris,
        "Pairs withheld as tied or doubtful (--withheld FILE lists them)": len(result.withheld),
        "Values that could not be read as their datatype": report.unreadable_values,
    }
    for what, count in counts.items():
        if count:
            say(f"{what}: {count:,}.")


def _of_clusters(result: "ClusterResult") -> None:
    report, sizes = result.report, result.clusters["cluster"].value_counts()["count"].to_list()
    if len(result.inputs) > 1:
        for number, (name, entities) in result.inputs.items():
            say(f"Input {number}: {name}, entities: {entities:,}.")
    say(f"Clusters: {len(sizes):,}, with {sum(sizes):,} of the {report.source_entities:,} entities.")
    say(report.why_empty or f"Members of the largest: {max(sizes):,}. Links: {len(result):,}{_estimate(report)}.")
    if len(result.withheld):
        say(f"Pairs withheld as doubtful or for their chains (--withheld FILE lists them): {len(result.withheld):,}.")
    chained = result.withheld.drop_nulls("chain").sort("probability", descending=True, maintain_order=True)
    for source, target, reason, chain in (
        chained.head(_CHAINS_SHOWN).select("source", "target", "reason", "chain").rows()
    ):
        say(f"Withheld {source} = {target}: it would close the chain {chain}, whose ends are {reason}.")


def _estimate(report: Report) -> str:
    return "" if report.estimated_precision is None else f", estimated precision {report.estimated_precision:.3f}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
