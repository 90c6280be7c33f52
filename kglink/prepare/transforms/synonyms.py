"""Mines the words that replace each other in the names of one thing, or that such names do without.

A *thing* is an entity, or the two ends of a link. Names that differ in one phrase speak for a rule if they name one
thing, and against it if they name two.
"""

import polars as pl

from kglink.core.text.contrasts import SUFFIXES
from kglink.core.text.normalize import MARKS
from kglink.prepare.transforms.mine import NAMES, RULE_COLUMNS
from kglink.prepare.transforms.prune import changes_meaning

# A rule needs so many things, and such a share of the evidence. Leaving a word out loses more than replacing it.
_TO_REPLACE, _TO_OMIT_SMALL, _TO_OMIT_IDLE = (2, 0.6), (8, 0.75), (5, 0.75)
_IDLE_SHARE = 0.7  # of the links that have a word, those in which only one end has it
_MIN_SHARE = 0.05  # of the things that use the rarer phrase. Any two common words are swapped now and then
_SMALL_WORD = 3  # letters
_MAX_WORDS = 10  # of a name that is compared word for word
_MAX_ALIKE = 40  # names that differ in one phrase. More are a series, and must not all be paired

_RULE = ["from", "to"]
_OURS = pl.col("is_source")
_ACROSS = pl.col("is_source_right") != _OURS
_OVERLAP = pl.col("from").str.split(" ").list.set_intersection(pl.col("to").str.split(" ")).list.len() > 0


def mine_synonyms(names: pl.DataFrame, *, one_way: bool = False) -> pl.DataFrame:
    """Rules as `RULE_COLUMNS`, from names with their folded `text`, `thing`, `is_source` and `is_linked`.

    An empty `to` leaves the word out. Rules that are `one_way` serve where only the source is respelled.
    """
    names = names.unique(["thing", "is_source", "text"], maintain_order=True).with_row_index("name")
    words = names.with_columns(phrase=pl.col("text").str.split(" ")).drop("text").explode("phrase")
    omissions = _Gaps(words, longest=1)
    small = omissions.judged(_counted(omissions.of_one_thing.filter(_is_small_word())), *_TO_OMIT_SMALL)
    small = small.clear() if one_way else small.filter(_can_be_omitted())
    swaps = _swaps(words.filter(~pl.col("phrase").is_in(small["from"].implode())))
    idle = omissions.judged(_idle(words), *_TO_OMIT_IDLE).filter(_can_be_omitted(), not one_way)
    idle = idle.filter(~pl.col("from").is_in(pl.concat([small["from"], swaps["from"], swaps["to"]]).implode()))
    rules = pl.concat([small, swaps, idle]).with_columns(pl.col("score").round(6), property=pl.lit(NAMES))
    return rules.select(*RULE_COLUMNS).sort("support", *_RULE, descending=[True, False, False])


class _Gaps:
    """Each name with a `phrase` cut out, in every way, the empty phrase included. `rest` codes the other words."""

    def __init__(self, words: pl.DataFrame, longest: int) -> None:
        code, rest, name = pl.col("code"), pl.col("rest"), pl.col("name")
        words = words.filter(pl.len().over(name) <= _MAX_WORDS)
        words = words.with_columns(code=(pl.col("phrase").hash() // 64).cast(pl.Int64), size=1)
        words = words.with_columns(rest=code.sum().over(name) - code)
        parts = [
            words,
            words.filter(name.is_first_distinct()).with_columns(phrase=pl.lit(""), rest=rest + code, size=0),
        ]
        if longest > 1:
            phrase = pl.col("phrase") + " " + pl.col("phrase").shift(-1)
            parts += [words.with_columns(phrase, rest - code.shift(-1), size=2).filter(name == name.shift(-1))]
        self.every = pl.concat(parts).filter(rest != 0).drop("name", "code")
        self.rows = self.every.filter(rest.is_duplicated())  # most differ from every other name in more than a phrase
        self.of_one_thing = _paired(self.rows, "rest", "thing")

    def judged(self, rules: pl.DataFrame, support: int, score: float) -> pl.DataFrame:
        """The `rules` with that much `support`, and that `score`: its share of all the evidence."""
        rules = rules.filter(pl.col("support") >= support)
        phrases = pl.concat([rules["from"], rules["to"]]).implode()
        pairs = _paired(self.rows.filter(pl.col("phrase").is_in(phrases)), "rest").join(rules, _RULE, "semi")
        may_be_one = _ACROSS & ~pl.col("is_linked") & ~pl.col("is_linked_right")
        apart = pairs.filter(~may_be_one).join(self.of_one_thing, [*_RULE, "rest"], "anti")
        rules = rules.join(apart.group_by(_RULE).agg(against=pl.col("rest").n_unique()), _RULE, "left")
        share = pl.col("support") / (pl.col("support") + pl.col("against").fill_null(0) + 1)
        return rules.select(*_RULE, "support", score=share).filter(pl.col("score") >= score)


def _paired(gaps: pl.DataFrame, *shared: str) -> pl.DataFrame:
    """Two names with the same `rest`, and their phrases as `from` and `to`. Only `to` can be empty."""
    gaps = gaps.filter(pl.len().over(shared).is_between(2, _MAX_ALIKE))
    pairs = gaps.join(gaps, shared).rename({"phrase": "from", "phrase_right": "to"})
    pairs = pairs.filter(pl.col("from") > pl.col("to"))
    return pairs.filter(~(_OVERLAP & (pl.col("size") == pl.col("size_right"))))  # a shorter rule says the same


def _counted(*sightings: pl.DataFrame) -> pl.DataFrame:
    """Each rule's `support`. One thing counts once, and so does one pair of names that many things have."""
    seen = pl.concat(part.select(*_RULE, "thing", "rest") for part in sightings)
    rules = seen.group_by(_RULE).agg(support=pl.min_horizontal(pl.col("thing", "rest").n_unique()).cast(pl.Int64))
    return rules.filter(~changes_meaning(), pl.all_horizontal(pl.col(_RULE).str.len_bytes() != 1))


def _swaps(words: pl.DataFrame) -> pl.DataFrame:
    gaps = _Gaps(words, longest=2)
    # That one of an entity's own names lacks a word does not make the word idle beside its neighbour.
    seen = gaps.of_one_thing.filter(pl.col("to") != "", _ACROSS | ~_OVERLAP)
    # Two entities with no link may lack it for want of the rule. They count where something else suggests the rule.
    unlinked = _paired(gaps.rows.filter(~pl.col("is_linked"), pl.col("size") == 1), "rest").filter(_ACROSS)
    unlinked = pl.concat([unlinked.filter(_are_akin()), unlinked.join(seen, _RULE, "semi")])
    rules = gaps.judged(_counted(seen, unlinked, _akin_in_links(words)), *_TO_REPLACE)
    used = gaps.every.filter(pl.col("phrase").is_in(pl.concat([rules["from"], rules["to"]]).implode()))
    uses = used.group_by("phrase").agg(uses=pl.col("thing").n_unique(), in_target=(~_OURS).sum())
    for phrase in _RULE:
        rules = rules.join(uses, left_on=phrase, right_on="phrase", how="left").fill_null(0)
    return _towards_hubs(
        rules.filter((pl.col("support") >= _MIN_SHARE * pl.min_horizontal("uses", "uses_right")) | _are_akin())
    )


def _towards_hubs(rules: pl.DataFrame) -> pl.DataFrame:
    """Each phrase becomes the one that the target prefers, which stays. Chains of rules would join unlike words."""
    words = pl.sum_horizontal(pl.col(_RULE).str.count_matches(" "))
    rules = rules.sort(-pl.col("support"), -pl.col("score"), ~_are_akin(), words, *_RULE)
    hubs: dict[str, str] = {}
    kept = []
    for one, other, *figures, uses, other_uses in rules.select(*_RULE, "support", "score", "^in_target.*$").rows():
        phrase, hub = (other, one) if (one in hubs, uses) > (other in hubs, other_uses) else (one, other)
        if phrase not in hubs and hubs.setdefault(hub, hub) == hub:
            hubs[phrase] = hub
            kept.append((phrase, hub, *figures))
    return pl.DataFrame(kept, rules.select(*_RULE, "support", "score").schema, orient="row")


def _akin_in_links(words: pl.DataFrame) -> pl.DataFrame:
    """Words that start alike, each at one end of a link, however much else the names differ."""
    words = words.filter("is_linked").unique(["thing", "is_source", "phrase"])
    words = words.filter(pl.len().over("thing", "phrase") == 1).with_columns(start=pl.col("phrase").str.head(3), size=1)
    return _paired(words, "thing", "start").filter(_ACROSS, _are_akin()).with_columns(rest="thing")


def _idle(words: pl.DataFrame) -> pl.DataFrame:
    """The words that one end of a link nearly always lacks, such as a shop's `new` or a list's `gov`.

    They are one input's house style, so the other must seldom use them.
    """
    every, words = words, words.filter("is_linked")
    words = words.with_columns(is_lone=(_OURS.all() | ~_OURS.any()).over("thing", "phrase"))
    names = words.group_by("thing", "is_source", "name").agg(shared=(~pl.col("is_lone")).sum(), words=pl.len())
    closest = names.sort(-pl.col("shared").cast(pl.Int64), "words", "name").unique(["thing", "is_source"], keep="first")
    is_swap = (pl.col("words") - pl.col("shared") == 1).all().over("thing")  # such a word is replaced, not lacking
    words = words.join(closest.select("thing", "name", is_swap=is_swap), ["thing", "name"]).unique(["thing", "phrase"])
    is_lacking = pl.col("is_lone") & ~pl.col("is_swap")
    rules = words.group_by("phrase").agg(support=is_lacking.sum().cast(pl.Int64), uses=pl.len())
    rules = rules.filter(pl.col("support") >= (_IDLE_SHARE * (pl.col("uses") + 1)).clip(_TO_OMIT_IDLE[0]))
    used = every.join(rules, "phrase").unique(["thing", "is_source", "phrase"]).group_by("phrase", "support")
    rules = used.agg(elsewhere=pl.min_horizontal(_OURS.sum(), (~_OURS).sum())).filter(
        pl.col("support") >= pl.col("elsewhere")
    )
    return rules.select(pl.col("phrase").alias("from"), pl.lit("").alias("to"), "support")


def _is_small_word() -> pl.Expr:
    """A longer word that some names do without, such as a country, still says which thing is meant."""
    return (pl.col("to") == "") & (pl.col("from").str.len_bytes() <= _SMALL_WORD)


def _can_be_omitted() -> pl.Expr:
    return ~pl.col("from").str.contains(f"{MARKS}|{SUFFIXES}") & ~changes_meaning()


def _are_akin() -> pl.Expr:
    """Two words of which one starts with the other, or with all but its last two letters: `larynx`, `laryngeal`."""

    def stem(word: pl.Expr) -> pl.Expr:
        return word.str.head((word.str.len_bytes().cast(pl.Int64) - 2).clip(4))

    one, other = map(pl.col, _RULE)
    are_words = pl.all_horizontal(pl.col(_RULE).str.contains("^[a-z]{3,}$"))
    return are_words & (one.str.starts_with(stem(other)) | other.str.starts_with(stem(one)))
