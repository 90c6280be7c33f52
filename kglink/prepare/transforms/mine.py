"""Step 2: the phrases that replace each other in close records, scored by mutual information."""

from collections.abc import Collection

import polars as pl

from kglink.core.graph import Graph, positions
from kglink.core.text.normalize import fold
from kglink.prepare.transforms.apply import bracketed
from kglink.prepare.transforms.close import close_pairs
from kglink.prepare.transforms.differences import MAX_WORDS, differences
from kglink.prepare.transforms.prune import is_errant, is_evident

RULE_COLUMNS = pl.Schema(
    {"property": pl.String, "from": pl.String, "to": pl.String, "score": pl.Float64, "support": pl.Int64}
)
NAMES = "[names]"  # the `property` of the rules that give each name a second spelling
MIN_COSINE = 0.4
MIN_BITS = 4.0  # score x compared values; a fixed score would find nothing rare in a large input

_MAX_CASES = 20_000
_MAX_CELL_VALUES = 4
_SETTLED_SUPPORT = 8
_RULE = ["property", "from", "to"]


def mine_transformations(
    source: Graph,
    target: Graph,
    properties: pl.DataFrame,
    *,
    min_cosine: float = MIN_COSINE,
    min_score: float = 0.0,
    prune: bool = True,
    mutual: bool = False,
    apart_from: Collection[str] = (),
) -> pl.DataFrame:
    """Rules as `RULE_COLUMNS`: under the source's `property`, it writes `from` where the target writes `to`.

    `properties` are as `align_properties` gives them. Inverses and those below probability 0.5 are passed over.
    A rule is `mutual` if each phrase mostly stands opposite the other, so that it erases no distinction.
    The source's properties that it is `apart_from` help to find the close records, but get no rules.
    """
    aligned = properties.filter(pl.col("probability") >= 0.5, ~pl.col("inverse")).select(
        property=positions("source", source.predicates), partner=positions("target", target.predicates)
    )
    aligned = aligned.drop_nulls().unique()
    mined = aligned.filter(~pl.lit(source.predicates.is_in(list(apart_from))).gather("property"))
    if mined.is_empty():
        return RULE_COLUMNS.to_frame()
    left, right = _values(source, aligned["property"]), _values(target, aligned["partner"])
    cases = _cases(close_pairs(left, right, min_cosine), mined, left, right)
    found = differences(cases).join(cases.select("case", "property"), on="case")
    support = pl.col("case").n_unique().over(_RULE).cast(pl.Int64)
    found = found.with_columns(support=support).filter((pl.col("support") > 1) | is_evident())
    if found.is_empty():
        return RULE_COLUMNS.to_frame()
    rules = _scored(found.group_by(*_RULE, "support").agg(pl.col("is_whole").any()), cases)
    rules = rules.filter(pl.col("score") * pl.col("compared") >= MIN_BITS, pl.col("score") >= min_score)
    rules = _without_fragments(rules, found.drop("support"))
    if prune:
        rules = rules.filter(~is_errant())
    if mutual:
        rules = rules.filter(2 * pl.col("support") > pl.max_horizontal("from_uses", "to_uses"))
    named = rules.with_columns(pl.col("score").round(6), property=pl.lit(source.predicates).gather("property"))
    return named.select(*RULE_COLUMNS).sort("property", "score", "from", "to", descending=[False, True, False, False])


def _values(graph: Graph, predicates: pl.Series) -> pl.DataFrame:
    """`subject`, `predicate` and folded `text`."""
    cells = graph.attributes.filter(pl.col("predicate").is_in(predicates.implode()))
    used = cells["literal"].unique()
    texts = pl.DataFrame({"literal": used, "text": fold(graph.literals["text"].gather(used).str.slice(0, 250))})
    return cells.join(texts.filter(pl.col("text") != ""), on="literal", maintain_order="left").drop("literal")


def _cases(close: pl.DataFrame, aligned: pl.DataFrame, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """One row for each close `pair` and aligned `property`, with its most alike `left` and `right` value."""
    text = pl.col("text")

    def short(values: pl.DataFrame, side: str) -> pl.DataFrame:
        values = values.filter(pl.col("subject").is_in(close[side].implode()))
        values = values.filter(text.str.count_matches(" ", literal=True) < MAX_WORDS)
        return values.filter(pl.int_range(pl.len()).over("subject", "predicate") < _MAX_CELL_VALUES)

    one = short(left, "source").select(source="subject", property="predicate", left="text")
    other = short(right, "target").select(target="subject", partner="predicate", right="text")
    cases = close.with_columns(pair=pl.struct("source", "target").hash()).join(one, on="source")
    cases = cases.join(aligned, on="property").join(other, on=["target", "partner"])
    cases = cases.filter(pl.any_horizontal(pl.col("left", "right").str.contains("[a-z]")))
    words = [pl.col(side).str.split(" ") for side in ("left", "right")]
    unshared = words[0].list.set_symmetric_difference(words[1]).list.len()
    cases = cases.sort("pair", "property", unshared, "left", "right").filter(
        pl.struct("pair", "property").is_first_distinct()
    )
    return cases.head(_MAX_CASES).select("property", "left", "right").with_row_index("case")


def _scored(rules: pl.DataFrame, cases: pl.DataFrame) -> pl.DataFrame:
    """Add `score`, p(s, t) log2(p(s, t) / p(s) p(t)), and the counts behind it."""
    for phrase, side in (("from", "left"), ("to", "right")):
        marked = bracketed(rules[phrase])
        held = bracketed(cases[side]).str.extract_many(marked.unique().to_list(), overlapping=True)
        uses = cases.select("case", "property", marked=held).explode("marked").drop_nulls().unique()
        counts = uses.group_by("property", "marked").len(f"{phrase}_uses")
        rules = rules.with_columns(marked=marked).join(counts, on=["property", "marked"]).drop("marked")
    rules = rules.join(cases.group_by("property").len("compared"), on="property")
    together, one, other = (pl.col(count) / pl.col("compared") for count in ("support", "from_uses", "to_uses"))
    return rules.with_columns(score=together * (together / (one * other)).log(2))


def _without_fragments(rules: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Where rules overlap in a value, the best-scored explains it. Keep the rules that mostly do the explaining."""
    length = pl.col("from").str.len_bytes() + pl.col("to").str.len_bytes()
    # Words that stand beside a difference every one of many times belong to the phrase.
    length = pl.when(pl.col("support") >= _SETTLED_SUPPORT).then(-length.cast(pl.Int64)).otherwise(length)
    rules = rules.sort(-pl.col("score"), length, *_RULE).with_row_index("rank")
    uses = found.join(rules.select(*_RULE, "rank"), on=_RULE).drop(_RULE)
    overlap = [
        (pl.col(f"start{side}") < pl.col(f"end{side}_rival")) & (pl.col(f"start{side}_rival") < pl.col(f"end{side}"))
        for side in ("", "_right")
    ]
    beaten = uses.join(uses, on="case", suffix="_rival").filter(
        pl.col("rank_rival") < pl.col("rank"), pl.any_horizontal(overlap)
    )
    losses = beaten.group_by("rank").agg(lost=pl.col("case").n_unique())
    return rules.join(losses, on="rank", how="left").filter(pl.col("lost").fill_null(0) < pl.col("support") / 2)
