"""How often a counterfactual is found, whether it holds, how small it is, and what it costs.

    python -m benchmarks.explanations DATA --cache WORK
    python -m benchmarks.explanations DATA --cache WORK --timing --pairs 20

Each set is linked with `--fast`, once if there is a `--cache`. Then `--pairs` links and as many near misses are drawn.
A near miss is an unlinked candidate of probability 0.02 or more, or one of the 100 most probable if those are fewer.
"""

import argparse
import pickle
from pathlib import Path
from time import perf_counter

import polars as pl

import kglink
from benchmarks.explanations_enumerations import as_in_the_paper, smallest
from kglink.explain import Edit, apply_edits, explain
from kglink.explain.inquiry import Inquiry
from kglink.resolve.resolution import DOUBTFUL_TIE

TABLES = ["abt-buy", "amazon-google", "dblp-acm", "dblp-scholar", "walmart-amazon"]
GRAPHS = ["tmdb-tvdb", "openea-dw"]


def parser_for(description, sets):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=lambda names: names.split(","), default=sets)
    parser.add_argument("--cache", type=Path, help="a folder of your own for the runs")
    return parser


def cached(folder, name, compute):
    if folder is None:
        return compute()
    if not (path := folder / f"{name}.pickle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def matcher_of(name, options):
    inputs = [next((options.data / "link" / name).glob(f"{side}.*")) for side in ("source", "target")]
    return kglink.Matcher(cached(options.cache, name, lambda: kglink.link(*inputs, fast=True).state))


def drawn(pairs, count):
    is_link = pl.col("outcome").eq_missing("linked")
    misses = pairs.filter(~is_link).sort("probability", descending=True, maintain_order=True)
    misses = misses.head(max(100, (misses["probability"] >= DOUBTFUL_TIE).sum()))
    samples = (part.sample(min(count, len(part)), seed=0) for part in (pairs.filter(is_link), misses))
    return pl.concat(samples).select("source", "target", is_link).rows()


def holds(matcher, answer):
    """Whether the edits, read back from the JSON and scored on their own, flip the decision."""
    if answer["counterfactual"] is None:
        return None
    edits = [Edit(**edit) for edit in answer["counterfactual"]["edits"]]
    record = apply_edits(matcher.source.record(answer["source"]), edits)
    return bool(matcher.score(answer["source"], answer["target"], [record]).linked[0]) != answer["linked"]


def searched(matcher, source, target, search, verify):
    start = perf_counter()
    explanation = explain(matcher, source, target, search=search)
    seconds, found = perf_counter() - start, explanation.counterfactual
    held = holds(matcher, explanation.to_json()) if verify else None
    return {
        "search": search,
        "seconds": seconds,
        "calls": explanation.calls,
        "size": found and found.size,
        "holds": held,
    }


def measured(name, options):
    matcher = matcher_of(name, options)
    pairs = drawn(matcher.state.pairs, options.pairs)
    explain(matcher, *pairs[0][:2])  # a loaded project has answered before
    for source, target, is_link in pairs:
        case = {"set": name, "source": source, "target": target, "is_link": is_link}
        if options.timing:
            yield case | searched(matcher, source, target, "greedy", verify=False)
            continue
        rows = [searched(matcher, source, target, search, verify=True) for search in ("greedy", "binary")]
        inquiry, known = (
            Inquiry(matcher, source, target),
            min(filter(None, (row["size"] for row in rows)), default=None),
        )
        case["paper_size"], case["paper_calls"] = as_in_the_paper(inquiry, is_link)
        case["least"] = smallest(inquiry, is_link, known)
        yield from (case | row for row in rows)


def summary(rows, is_timing):
    size, calls, paper, milliseconds = pl.col("size"), pl.col("calls"), pl.col("paper_calls"), pl.col("seconds") * 1000
    figures = {"median ms": milliseconds.median(), "95% ms": milliseconds.quantile(0.95, "higher")}
    figures |= {"within 200 ms": (milliseconds <= 200).mean(), "calls": calls.mean()}
    if not is_timing:
        both = size.is_not_null() & pl.col("paper_size").is_not_null()
        figures |= {
            "of paper's": calls.sum() / paper.sum(),
            "cases at half": (2 * calls <= paper).mean(),
            "found, links": size.filter("is_link").is_not_null().mean(),
            "found, misses": size.filter(~pl.col("is_link")).is_not_null().mean(),
            "paper found": pl.col("paper_size").is_not_null().mean(),
            "hold": pl.col("holds").mean(),
            "enumerable": pl.col("least").count(),
            "least": size.eq_missing(pl.col("least")).filter(pl.col("least").is_not_null()).mean(),
            "size": size.filter(both).mean(),
            "paper's size": pl.col("paper_size").filter(both).mean(),
        }
    rows = pl.concat([rows, rows.with_columns(set=pl.lit("all"))])
    return rows.group_by("search", "set", maintain_order=True).agg(**figures).sort("search", maintain_order=True)


def show(table):
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=300, float_precision=3, tbl_formatting="MARKDOWN"):
        print(table, flush=True)


def main():
    parser = parser_for(__doc__, TABLES + GRAPHS)
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--timing", action="store_true", help="only time the default search")
    parser.add_argument("--cases", type=Path, help="a CSV file for each case's figures")
    options = parser.parse_args()
    rows = pl.DataFrame([row for name in options.sets for row in measured(name, options)], infer_schema_length=None)
    if options.cases:
        rows.write_csv(options.cases)
    show(summary(rows, options.timing))


if __name__ == "__main__":
    main()
