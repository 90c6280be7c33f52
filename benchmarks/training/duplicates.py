"""Single inputs with known duplicates: the dedupe sets, link sets alone or stacked, and noisy copies of those."""

from dataclasses import dataclass
from pathlib import Path
from string import digits

import numpy as np
import polars as pl

from benchmarks.sets import Case, folders, graphs_in, judged_names, pairs_in
from kglink.core.graph import Graph, positions
from kglink.core.pairs import Pairs
from kglink.resolve.partition import components

# These sides hold duplicates of their own, which gold knows only where they have a partner on the other side.
UNCLEAN = {"amazon-google", "walmart-amazon", "dblp-scholar"}
NAME = "(?i)name|title|label"


@dataclass(frozen=True)
class Input:
    graph: Graph
    truth: pl.DataFrame  # node, cluster, and `judged`: a pair counts only if one of its two is

    def case(self) -> Case:
        gold = self.truth.select(source=pl.col("node").first().over("cluster"), target="node")
        return Case.of([self.graph], gold, self.truth.filter("judged")["node"].to_list())


def load(data: Path, name: str) -> Input:
    """`name` is a dedupe set, a link set such as `abt-buy`, or one side such as `abt-buy/source`."""
    name, _, side = name.partition("/")
    (folder,) = folders(data, name)
    graphs, gold = graphs_in(folder), pairs_in(folder / "gold.tsv")
    if side:
        return known(graphs[side == "target"], gold.clear())
    return known(stacked(graphs), gold, pl.concat(gold).to_list() if name in UNCLEAN else judged_names(folder))


def stacked(graphs):
    return _stacked(graphs, pl.concat(graph.statements() for graph in graphs))


def _stacked(graphs, statements):
    rows = statements["subject"].unique() if graphs[0].is_table else None
    return Graph.from_statements(graphs[0].name, statements, rows=rows)


def known(graph, gold, judged=None):
    ends = gold.select(positions(end, graph.nodes) for end in gold.columns).drop_nulls()
    cluster = components(Pairs.of(*ends), len(graph.nodes))
    is_judged = True if judged is None else pl.col("node").is_in(judged)
    return Input(graph, graph.nodes.to_frame().with_columns(cluster=cluster, judged=is_judged))


def sampled(given: Input, random: np.random.Generator, most: int, without: tuple[str, ...] = ()) -> Input:
    """Whole clusters with about `most` rows of a table, less some columns."""
    truth = given.truth.filter(
        pl.Series(random.random(len(given.truth)) < most / len(given.truth)).gather(given.truth["cluster"])
    )
    statements = given.graph.statements().filter(
        pl.col("subject").is_in(truth["node"].implode()), ~pl.col("predicate").is_in(without)
    )
    return Input(_stacked([given.graph], statements), truth)


def with_copies(given: Input, random: np.random.Generator, share: float, noise: float) -> Input:
    """A `share` of the entities get noisy copies, a few of them many. Some of the others lose half of their facts."""
    statements, subject = given.graph.statements(), pl.col("subject")
    entities = given.truth.filter(
        pl.col("node").is_in(statements["subject"].implode()), ~pl.col("node").str.starts_with("_:")
    )
    draw = random.random(len(entities))
    chosen, thinned = entities.filter(draw < share), entities["node"].filter(draw > 1 - (1 - share) * noise / 4)
    statements = statements.filter(~subject.is_in(thinned.implode()) | pl.Series(random.random(len(statements)) < 0.5))

    counts = np.minimum(random.zipf(2.2, len(chosen)), 30)
    # Digits in a copy's IRI would tell it from its original.
    suffix = pl.int_range(pl.len()).cast(pl.String).str.replace_many(list(digits), list("bcdfghjkmn"))
    copies = chosen[np.repeat(np.arange(len(chosen)), counts)].with_columns(copy=pl.format("{}_({})", "node", suffix))
    is_text, is_name = pl.col("datatype").is_not_null(), pl.col("predicate").str.contains(NAME)
    outward, inward = (
        rows.join(copies, left_on=end, right_on="node", maintain_order="left_right").with_columns(
            pl.col("copy").alias(end)
        )
        for rows, end in ((statements, "subject"), (statements.filter(~is_text), "object"))
    )
    outward = outward.filter(is_name | pl.Series(random.random(len(outward)) > noise / 2))
    outward = outward.with_columns(
        object=pl.when(is_text).then(_slips(outward["object"], random, noise)).otherwise("object")
    )
    if given.graph.is_table:  # some values land in the wrong column
        elsewhere = given.graph.predicates.gather(random.integers(len(given.graph.predicates), size=len(outward)))
        stays = is_name | pl.Series(random.random(len(outward)) > noise / 6)
        wrong = pl.when(elsewhere.str.contains(NAME)).then(pl.lit("note")).otherwise(elsewhere)
        outward = outward.with_columns(predicate=pl.when(stays).then("predicate").otherwise(wrong))
    parts = statements, outward, inward.filter(random.random(len(inward)) < 0.3)
    truth = pl.concat([given.truth, copies.select(pl.col("copy").alias("node"), "cluster", "judged")])
    return Input(_stacked([given.graph], pl.concat(part.select(statements.columns) for part in parts)), truth)


def _slips(texts: pl.Series, random: np.random.Generator, noise: float) -> pl.Series:
    """In a share `noise` of the texts, some words are lost, misspelt or cut short. Digits slip far less often."""
    each = texts.str.split(" ").to_frame("word").with_row_index().explode("word")
    word, draw = pl.col("word"), pl.lit(pl.Series(random.random(len(each))))
    is_noisy = pl.lit(pl.Series(random.random(len(texts)) < noise).gather(each["index"]))
    draw = draw * pl.when(word.str.contains(r"\d")).then(6).otherwise(1) * (pl.len().over("index") / 3).sqrt()
    cut = pl.lit(pl.Series(random.integers(1, 6, len(each))))
    slipped = (
        pl.when(~is_noisy | (draw > 0.4))
        .then(word)
        .when(draw < 0.2)
        .then(word.str.head(cut) + word.str.slice(cut + 1))
        .when(draw < 0.3)
        .then(word.str.head(cut))
        .otherwise(pl.lit(""))
    )
    return each.with_columns(word=slipped).group_by("index", maintain_order=True).agg(word.str.join(" "))["word"]
