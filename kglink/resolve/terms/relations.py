"""Proposes broader and narrower matches for the source's terms that have no equivalent."""

import polars as pl

from kglink.core.constraints import Constraints
from kglink.core.pairs import Scored
from kglink.core.records import Records
from kglink.core.text.contrasts import NEGATIONS
from kglink.resolve.terms.vocabulary import ENDS, IN_ONE_LANGUAGE, Vocabularies, Vocabulary, as_frame, flagged

BY_NAME, INHERITED = 0.5, 0.8  # about the shares of such proposals that `benchmarks.relations` can confirm
MAX_NARROWER = 8  # a word that ends more names than this, such as `system`, has no one meaning
_NOT_A_KIND = rf"{NEGATIONS}|^(?:and|or|und|et|pseudo|quasi|false)$"


def proposed_relations(records: tuple[Records, Records], links: Scored, constraints: Constraints) -> pl.DataFrame:
    """`source`, `target`, `probability` and `relation`, which says whether the target is broader or narrower."""
    both = Vocabularies.of(records, links.pairs, constraints)
    (ours, theirs), known = both.sides, as_frame(links.pairs).with_columns(probability=links.probability)
    our_names, their_names = _names(ours), _names(theirs)
    by_name = {
        "broader": _kinds_of(our_names, their_names, "source", "target").filter(
            pl.col("added") == pl.col("added").min().over("source")
        ),
        "narrower": _kinds_of(their_names, our_names, "target", "source"),
    }
    found = []
    for relation, (own, linked) in {"broader": ("entity", "parent"), "narrower": ("parent", "entity")}.items():
        inherited = ours.parents.select(term=own, source=linked).join(known, "source")
        inherited = inherited.select(source="term", target="target", probability=INHERITED * pl.col("probability"))
        pairs = pl.concat([inherited, by_name[relation].select(*ENDS, probability=pl.lit(BY_NAME, pl.Float32))])
        pairs = pairs.group_by(ENDS).max().join(both.linked, "source", "anti")
        pairs = pairs.filter(flagged("source", ours.is_open), flagged("target", theirs.is_open))
        found.append(_nearest(pairs, theirs, relation).with_columns(relation=pl.lit(relation)))
    is_vague = (pl.col("probability") == BY_NAME) & (pl.len().over("source") > MAX_NARROWER)
    proposed = pl.concat([found[0], found[1].filter(~is_vague)]).filter(pl.len().over(ENDS) == 1)
    return both.allowed(proposed).sort(ENDS)  # last, so that nothing takes a rejected proposal's place


def _names(side: Vocabulary) -> pl.DataFrame:
    """Of terms and rows. The last word of `Mercury (planet)` is not its head."""
    entities = side.records.entities
    is_plain = (entities["is_row"] | pl.Series(side.records.is_term)) & ~entities["label"].str.contains(r"[)\]]$")
    return side.names.filter(pl.lit(is_plain).gather("entity"))


def _kinds_of(long: pl.DataFrame, short: pl.DataFrame, narrower: str, broader: str) -> pl.DataFrame:
    """The pairs in which a name is another with some words `added` before it."""
    words = pl.col("words")
    tails = long.with_columns(added=pl.int_ranges(1, words.list.len())).explode("added", empty_as_null=False)
    is_kind = ~words.list.head("added").list.eval(pl.element().str.contains(_NOT_A_KIND)).list.any()
    tails = tails.filter(is_kind).with_columns(words.list.slice("added").list.join(" "))
    # Which of two namesakes is meant, no name can tell.
    short = short.with_columns(words.list.join(" ")).filter(pl.col("entity").n_unique().over("words", "language") == 1)
    met = tails.join(short, "words").filter(IN_ONE_LANGUAGE)
    return met.select(pl.col("entity").alias(narrower), pl.col("entity_right").alias(broader), "added")


def _nearest(pairs: pl.DataFrame, theirs: Vocabulary, relation: str) -> pl.DataFrame:
    """Without the pairs that follow from another one by the target's hierarchy."""
    above = theirs.above(pairs.select(ENDS), "target").filter(pl.col("target") != pl.col("ancestor"))
    above = above.join(pairs, left_on=["source", "ancestor"], right_on=ENDS, how="semi")
    return pairs.join(above.select("source", target="ancestor" if relation == "broader" else "target"), ENDS, "anti")
