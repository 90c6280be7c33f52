"""Which classes or concepts have one name in two forms, and which lookalikes stand in different places."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.text.normalize import term_words
from kglink.prepare.describe.languages import by_use
from kglink.prepare.schema.headers import glossary
from kglink.resolve.terms.vocabulary import (
    ENDS,
    IN_ONE_LANGUAGE,
    Vocabularies,
    as_frame,
    as_pairs,
    clear_winners,
    flagged,
)

REFUTED = 0.1  # equal names that score below this have something against them
MAX_NAMESAKES = 10  # one is enough to be a rival, and thousands must not all be paired
SHORTEST_SYNONYM = 5  # shorter ones, such as `fin`, are also words of other languages
SUBJECT_SHARE = 0.02  # of each ontology's names
_OF_THE_RECORD = r"creat|modif|issued|updat|chang|accept|submit|\bdate$"

_WORDS = pl.col("words")
_JOINED, _SORTED = _WORDS.list.join(""), _WORDS.list.sort().list.join(" ")


def same_terms(both: Vocabularies, scored: Scored, below: float) -> Pairs:
    """Terms that score `below` this, have one name and no namesake, and do not stand in different branches."""
    ours, theirs = (side.names.filter(flagged("entity", _is_plain(side.records))) for side in both.sides)
    whole = _meeting(ours, theirs, _JOINED)
    refuted = whole.filter("is_equal").join(as_frame(scored[scored.probability < REFUTED].pairs), ENDS, "semi")
    ours, theirs = ours.filter(both.sides[0].is_class("entity")), theirs.filter(both.sides[1].is_class("entity"))
    short = pl.concat([_meeting(_abbreviated(ours), theirs, _SORTED), _meeting(ours, _abbreviated(theirs), _SORTED)])
    short = short.join(both.placed(both.unlinked(short)).filter("one_link"), ENDS, "semi")
    synonyms = _JOINED.replace(
        {word: "".join(own) for word, own in glossary().items() if len(word) >= SHORTEST_SYNONYM}
    )
    lesser = pl.concat([short, _meeting(*_without_subject(ours, theirs), _JOINED), _meeting(ours, theirs, synonyms)])
    ranked = pl.concat([whole.with_columns(merit=1), lesser.with_columns(merit=0)]).unique(ENDS, keep="first")
    found = clear_winners(ranked).join(refuted, ENDS, "anti")
    weak = found.join(both.linked, ENDS, "semi").join(as_frame(scored[scored.probability < below].pairs), ENDS, "semi")
    placed = both.placed(both.allowed(pl.concat([both.unlinked(found), weak])))
    return as_pairs(placed.filter(pl.col("one_link") | (pl.col("ends") < 2)))


def misplaced(both: Vocabularies) -> Pairs:
    """Links between classes of different names, where a superclass of one is linked, but to none of the other's."""
    links = both.linked.filter(side.is_class(end) for side, end in zip(both.sides, ENDS, strict=True))
    ours, theirs = (
        pl.concat(
            [
                side.names.filter(pl.col("entity").is_in(links[end].implode())).select("entity", key=_SORTED),
                side.records.names.select(pl.col("entity").cast(pl.Int64), key="text"),
            ]
        ).rename({"entity": end})
        for side, end in zip(both.sides, ENDS, strict=True)
    )
    placed = both.placed(links.join(links.join(ours, "source").join(theirs, ["target", "key"]), ENDS, "anti"))
    return as_pairs(placed.filter(~pl.col("one_link"), pl.col("ends") > 0))


def _is_plain(records: Records) -> Flags:
    """Authorities make concepts of people and places too. Those have namesakes, and dates or coordinates."""
    of_the_record = pl.lit(term_words(records.properties).str.contains(_OF_THE_RECORD)).gather("property")
    dated = records.values.filter(pl.col("year").is_not_null(), ~of_the_record)["entity"].to_numpy()
    is_undated = np.bincount(dated, minlength=len(records)) == 0
    return np.asarray(records.is_term & is_undated & records.entities["latitude"].is_null().to_numpy())


def _meeting(ours: pl.DataFrame, theirs: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """The pairs with a `key` in common, and whether such a name `is_equal` as it stands.

    Translations are loose, so they count only where one of the two has no name in the inputs' main language.
    """
    shared = set(ours["language"].unique()) & set(theirs["language"].unique())
    main = next((language for language in by_use(pl.concat([ours, theirs])) if language in shared), "")
    is_main = pl.col("language").is_in([main, ""])
    ours, theirs = (
        names.with_columns(key=key, is_translation=~is_main & is_main.any().over("entity")).filter(
            pl.int_range(pl.len()).over("key", "language") < MAX_NAMESAKES
        )
        for names in (ours, theirs)
    )
    met = ours.join(theirs, "key").filter(IN_ONE_LANGUAGE, ~pl.all_horizontal("^is_translation.*$"))
    is_equal = (pl.col("text") == pl.col("text_right")).any()
    return met.group_by(source="entity", target="entity_right").agg(is_equal=is_equal)


def _without_subject(ours: pl.DataFrame, theirs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Where both ontologies are about one thing, such as a course, `course fee` and `fee` mean the same."""
    first, is_long = _WORDS.list.first(), _WORDS.list.len() > 1
    starts = pl.concat([ours, theirs]).filter(is_long).select(start=first)
    for names in (ours, theirs):
        starts = starts.filter(pl.col("start").is_in(names.filter(~is_long).select(first).to_series().implode()))
    subject = starts["start"].mode().min()
    is_common = _WORDS.list.contains(pl.lit(subject)).mean() >= SUBJECT_SHARE
    if not (subject and ours.select(is_common).item() and theirs.select(is_common).item()):
        return ours.clear(), theirs.clear()
    is_subject = (first == subject) & is_long
    shortened = pl.when(is_subject).then(_WORDS.list.slice(1)).otherwise(_WORDS)
    return ours.with_columns(words=shortened), theirs.with_columns(words=shortened)


def _abbreviated(names: pl.DataFrame) -> pl.DataFrame:
    """With initials for the words before the head, as in `PC chair`. Chance does that too, so it needs more support."""
    initials = _WORDS.list.head(_WORDS.list.len() - 1).list.eval(pl.element().str.head(1)).list.join("")
    return names.filter(_WORDS.list.len() > 2).with_columns(words=pl.concat_list(initials, _WORDS.list.last()))
