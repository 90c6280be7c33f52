"""The terms of an ontology, a thesaurus or a list: their names as words, and their hierarchy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.constraints import Constraints
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.vocabulary import SKOS, terms_with_role
from kglink.prepare.schema.closures import with_narrower

ENDS = ["source", "target"]
# Names in two languages are not compared, and one without a tag may be in any.
IN_ONE_LANGUAGE = (pl.col("language") == pl.col("language_right")) | pl.any_horizontal(pl.col("^language.*$") == "")

_HEAD_FIRST = ["fr", "es", "it", "pt", "ca", "ro"]
_PHRASE = r"^(.+?) (?:of|for|in) (?:the |an? )?(.+)$"
# The singular, in one spelling of the British and the American.
_ENGLISH = {r"(\w\w)ies\b": "${1}y", r"(ss|x|ch|sh)es\b": "$1", r"(\w\w[^sui ])s\b": "$1", r"(\w{4})z": "${1}s"}
_ENGLISH |= {r"(\w)[ao]e(\w{3})": "${1}e$2", r"(\w{3})our\b": "${1}or"}
_OTHER_PLURALS = r"\b(\w{4,}?)[ensx]{1,3}\b"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    records: Records
    is_open: Flags  # who can get a link

    @cached_property
    def names(self) -> pl.DataFrame:
        """The main names of those: `entity`, `language`, `text`, and as `words` their singulars, with the head last."""
        text, language = pl.col("text"), pl.col("language")
        english, other = text.str.replace(_PHRASE, "$2 $1"), text.str.replace_all(_OTHER_PLURALS, "$1")
        for ending, plain in _ENGLISH.items():
            english = english.str.replace_all(ending, plain)
        words = pl.when(language.is_in(["en", ""])).then(english).otherwise(other).str.split(" ")
        words = pl.when(language.is_in(_HEAD_FIRST)).then(words.list.reverse()).otherwise(words)
        names = self.records.names.filter("is_main", flagged("entity", self.is_open))
        return names.select(pl.col("entity").cast(pl.Int64), language, text, words=words)

    @cached_property
    def parents(self) -> pl.DataFrame:
        """`entity` and `parent`."""

        def stated(*predicates: str) -> pl.DataFrame:
            return self.records.relations.filter(pl.lit(self.records.properties.is_in(predicates)).gather("property"))

        upward = stated(*terms_with_role("Subclass"), SKOS + "broader").select(entity="subject", parent="object")
        downward = stated(SKOS + "narrower").select(entity="object", parent="subject")
        return pl.concat([upward, downward]).cast(pl.Int64).unique()

    def is_class(self, column: str) -> pl.Expr:
        return pl.lit(self.records.entities["is_class"]).gather(column)

    def above(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        """`rows`, each repeated for everything that is broader than the entity in its `column`, under `ancestor`."""
        first = rows.join(self.parents, left_on=column, right_on="entity").rename({"parent": "ancestor"})
        return with_narrower(first, "ancestor", self.parents.select("parent", "entity"))


@dataclass(frozen=True, eq=False)
class Vocabularies:
    sides: tuple[Vocabulary, Vocabulary]
    links: Pairs  # with the IRIs that both inputs describe
    constraints: Constraints

    @classmethod
    def of(cls, records: tuple[Records, Records], links: Pairs, constraints: Constraints) -> Self:
        ours, theirs = map(Vocabulary, records, constraints.open_entities(*records))
        shared = constraints.shared_iris
        shared = shared[records[0].linkable[shared.source] & records[1].linkable[shared.target]]
        return cls((ours, theirs), Pairs.union(links, shared), constraints)

    @cached_property
    def linked(self) -> pl.DataFrame:
        return as_frame(self.links)

    def unlinked(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs in which neither entity has a link."""
        return pairs.join(self.linked, "source", "anti").join(self.linked, "target", "anti")

    def allowed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs that no rule, label, decision or statement has settled."""
        distinct = as_pairs(pairs)
        return pairs.join(as_frame(distinct[self.constraints.settled(distinct) == 0]), ENDS, "semi")

    def placed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Each pair, with how many of its `ends` are below a linked term, and whether both are below `one_link`."""
        pairs = pairs.select(ENDS).unique()
        ours, theirs = (
            side.above(pairs, end).join(self.linked.with_row_index("link"), left_on="ancestor", right_on=end)
            for side, end in zip(self.sides, ENDS, strict=True)
        )
        has = [as_pairs(pairs).within(as_pairs(part)) for part in (ours, theirs, ours.join(theirs, [*ENDS, "link"]))]
        return pairs.sort(ENDS).with_columns(ends=has[0].astype(int) + has[1], one_link=has[2])


def flagged(column: str, flags: Flags) -> pl.Expr:
    return pl.lit(pl.Series(flags)).gather(column)


def as_frame(pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame({"source": pairs.source.astype(np.int64), "target": pairs.target.astype(np.int64)})


def as_pairs(pairs: pl.DataFrame) -> Pairs:
    return Pairs.of(pairs["source"], pairs["target"])


def clear_winners(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose `merit` is above that of every other pair of their entities."""
    leads = (pl.col("merit").rank("max", descending=True).over(end) == 1 for end in ENDS)
    return pairs.filter(*leads)
