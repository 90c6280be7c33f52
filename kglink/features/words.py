"""The words in which two names differ: misspellings, short forms, opposites, and words that the other lacks."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, JaroWinkler

from kglink.core.arrays import Features, Flags, Floats, Ids, found_at, looked_up, ratio, spans
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.contrasts import CONTRASTING_PREFIX, NEGATIONS, SUFFIXES
from kglink.core.text.legal_forms import SHORT_FORMS
from kglink.core.text.names import nicknames
from kglink.core.text.normalize import MARKS
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, squash
from kglink.features.similarities import scores

MAX_WORDS = 24  # of a name
MAX_COMPARED = 5  # of the words that the other name lacks
SAME_WORD = 0.9  # Jaro-Winkler similarity from which two words are spellings of one

FEATURES = {"matched": FOR, "least_matched": FOR, "excused": FOR, "shortened": NEUTRAL, "words": NEUTRAL}
FEATURES |= dict.fromkeys(("replaced", "added", "replaced_words", "added_words", "telling", "opposed"), AGAINST)
FEATURES |= dict.fromkeys(("marked", "remarked", "misspelt", "attested", "reordered", "first", "last"), AGAINST)


class NameWords:
    """The words of an input's names, and what the input itself shows about each word."""

    def __init__(self, records: Records) -> None:
        rows = records.names.select("entity", word=pl.col("text").str.split(" ").list.head(MAX_WORDS))
        rows = rows.with_row_index("name").explode("word")
        codes, name = rows["word"].hash().to_numpy(), rows["name"].to_numpy().astype(np.int64)
        self.vocabulary, first, self.word = np.unique(codes, return_index=True, return_inverse=True)
        self.groups, texts = Groups(name, len(records.names), MAX_WORDS), rows["word"].gather(first)
        self.held = np.sort(name << 32 | self.word)
        self.texts, self.initial = (
            texts,
            np.frombuffer(texts.str.pad_end(1).str.head(1).str.join().item().encode(), "B"),
        )
        self.stem = texts.str.replace(CONTRASTING_PREFIX, "$1").hash().to_numpy()
        self.is_mark, self.is_negation, self.has_digit = (
            texts.str.contains(pattern).to_numpy() for pattern in (f"{MARKS}|{SUFFIXES}", NEGATIONS, r"\d")
        )
        self.is_legal_form = self._legal_forms(texts.is_in(SHORT_FORMS).to_numpy())
        self.bag = np.zeros(len(records.names), np.uint64)  # a name's words, in any order
        np.add.at(self.bag, name, codes)
        self.splits, self.drops = self._lessons(self.bag[name] - codes, rows["entity"].to_numpy(), records)

    def _legal_forms(self, could_be: Flags) -> Flags:
        """Only in a list of companies, which shows several. Elsewhere `AB` may be a blood group."""
        last = self.word[(self.groups.starts + self.groups.counts - 1)[self.groups.counts > 1]]
        forms = last[could_be[last]]
        return could_be & (len(np.unique(forms)) >= 3 and len(forms) >= len(last) / 100)

    def _lessons(self, rests: Ids, owners: Ids, records: Records) -> tuple[Floats, Floats]:
        """How often a word alone sets two entities apart, and how often one entity has a name with and without it."""
        keys = np.concatenate([rests, self.bag])
        entities = np.concatenate([owners, records.names["entity"].to_numpy()])
        bags = np.append(rests + self.vocabulary[self.word], self.bag)
        is_any = _differ(keys, bags)
        is_own = is_any.copy()
        is_own[is_any] = _differ(keys[is_any] + pl.Series(entities[is_any]).hash().to_numpy(), bags[is_any])
        is_own, is_any = (flags[: len(rests)] & (rests != 0) for flags in (is_own, is_any))
        splits, drops = (
            np.bincount(self.word[rows], minlength=len(self.vocabulary)) for rows in (is_any & ~is_own, is_own)
        )
        return splits.astype(np.float32), drops.astype(np.float32)


def _differ(keys: Ids, values: Ids) -> Flags:
    """For each row, whether another with the same key has another value."""
    order, found = np.argsort(keys), np.zeros(len(keys), bool)
    is_new, values = np.diff(keys[order], prepend=np.uint64(0)) != 0, values[order]
    group = np.cumsum(is_new)
    found[order] = np.bincount(group[1:][(values[1:] != values[:-1]) & ~is_new[1:]], minlength=len(keys) + 1)[group] > 0
    return found


@dataclass(frozen=True, eq=False)
class Lexicon:
    """One side's words, with what both inputs show about each."""

    words: NameWords
    weight: Floats  # 1 for the rarest
    uses: Floats
    telling: Floats
    excused: Floats
    elsewhere: Ids  # each word's place among the other side's, or -1

    @classmethod
    def of(cls, words: NameWords, other: NameWords, inputs: set[NameWords], uses: Floats, names: int) -> "Lexicon":
        splits, drops = (
            np.sum([looked_up(side.vocabulary, getattr(side, lesson), words.vocabulary, 0) for side in inputs], axis=0)
            for lesson in ("splits", "drops")
        )
        weight = np.log1p((names + 20) / np.maximum(uses, 1)) / np.log1p(names + 20)
        places, is_there = found_at(other.vocabulary, words.vocabulary)
        seen = splits + drops + np.float32(2)
        return cls(words, weight, uses, splits / seen, drops / seen, np.where(is_there, places, -1))


class _Unshared:
    """The words of some names that the names beside them lack. Each has its `pair`, and is `akin` to one or not."""

    def __init__(self, own: Lexicon, other: Lexicon, names: Ids, others: Ids) -> None:
        groups, self._size = own.words.groups, len(names)
        self.counts = groups.counts[names]
        pair, rows = np.repeat(np.arange(len(names)), self.counts), spans(groups.starts[names], self.counts)
        word = own.words.word[rows]
        self.whole = np.bincount(pair, own.weight[word], len(names))
        is_left = ~found_at(other.words.held, others[pair] << 32 | own.elsewhere[word])[1]
        self.pair, self.word, self.lexicon = pair[is_left], word[is_left], own
        self.place = rows[is_left] - groups.starts[names][self.pair]
        self.groups, self.akin = Groups(self.pair, len(names), MAX_COMPARED), np.zeros(len(self.pair), bool)

    def total(self, amounts: Floats | Flags) -> Floats:
        """Over the words that nothing of the other name is akin to."""
        return np.bincount(self.pair, amounts * ~self.akin, self._size).astype(np.float32)

    def most(self, amounts: Floats) -> Floats:
        return best_of(self.pair, amounts * ~self.akin, self._size)

    def initials(self) -> Ids:
        """A code for the first letters of each name's unshared words, as `_spelt` gives for one word."""
        order = np.arange(len(self.pair)) - self.groups.starts[self.pair]
        letters = self.lexicon.words.initial[self.word].astype(np.int64) << 7 * np.minimum(order, 7)
        return np.bincount(self.pair, letters, self._size).astype(np.int64)


def word_features(source: Lexicon, target: Lexicon, names: Pairs) -> Features:
    """`FEATURES` for pairs of a source's and a target's name."""
    size = len(names)
    sides = _Unshared(source, target, names.source, names.target), _Unshared(target, source, names.target, names.source)
    left, right = sides
    pair, ours, theirs = combinations(left.groups, right.groups, Pairs(np.arange(size), np.arange(size)))
    a, b = left.word[ours], right.word[theirs]
    stems, codes = (
        (source.words.stem[a], target.words.stem[b]),
        (source.words.vocabulary[a], target.words.vocabulary[b]),
    )
    is_opposed = (stems[0] == stems[1]) | (stems[0] == codes[1]) | (codes[0] == stems[1])
    # Where more words differ, only those that start alike are worth comparing.
    is_lone = (left.groups.counts[pair] == 1) | (right.groups.counts[pair] == 1)
    is_tried = (is_lone | (source.words.initial[a] == target.words.initial[b])) & ~is_opposed
    is_tried &= ~(source.words.has_digit[a] | target.words.has_digit[b])
    is_tried &= ~(source.words.is_negation[a] | target.words.is_negation[b])
    is_misspelt, is_short = np.zeros((2, len(pair)), bool)
    is_misspelt[is_tried], is_short[is_tried] = _kinship(source.words, target.words, Pairs(a[is_tried], b[is_tried]))
    is_akin = is_misspelt | is_short
    left.akin[ours[is_akin]] = right.akin[theirs[is_akin]] = True
    shortened = np.bincount(pair, is_short, size)
    for short, long in (sides, sides[::-1]):
        is_acronym = _is_acronym(short, long)
        short.akin |= is_acronym[short.pair]
        long.akin |= is_acronym[long.pair]
        shortened += is_acronym
    forms = [side.lexicon.words.is_legal_form[side.word] & (side.place > 0) for side in sides]
    has_form = [side.total(is_form) > 0 for side, is_form in zip(sides, forms, strict=True)]
    for side, is_form, has_other in zip(sides, forms, has_form[::-1], strict=True):
        side.akin |= is_form & ~has_other[side.pair]  # a name is often cited without its legal form
    shortened += has_form[0] != has_form[1]

    def both(measure: str, *, most: bool = False) -> Floats:
        amounts = [
            getattr(side.lexicon.words if measure.startswith("is_") else side.lexicon, measure) for side in sides
        ]
        return np.array([(s.most if most else s.total)(own[s.word]) for s, own in zip(sides, amounts, strict=True)])

    weight, count = both("weight"), np.array([side.total(np.ones(len(side.pair))) for side in sides])
    matched, marks, negations = (
        1 - ratio(weight, np.array([left.whole, right.whole])),
        both("is_mark"),
        both("is_negation"),
    )
    unexcused = np.max([side.most(1 - side.lexicon.excused[side.word]) for side in sides], axis=0)
    is_attested = is_misspelt & (np.minimum(source.uses[a], target.uses[b]) > 1)
    first, last = (
        np.min([side.most(side.place == (side.counts[side.pair] - 1) * is_last) for side in sides], axis=0)
        for is_last in (False, True)
    )
    return {
        "matched": matched.max(axis=0),
        "least_matched": matched.min(axis=0),
        "excused": 1 - unexcused,
        "shortened": squash(shortened),
        "words": squash(np.minimum(left.counts, right.counts) / 3),
        "replaced": squash(weight.min(axis=0)),
        "added": squash(weight.max(axis=0)),
        "replaced_words": squash(count.min(axis=0)),
        "added_words": squash(count.max(axis=0)),
        "telling": both("telling", most=True).max(axis=0),
        "opposed": np.maximum(best_of(pair, is_opposed, size), (negations[0] > 0) != (negations[1] > 0)),
        "marked": np.minimum(marks.max(axis=0), 1),
        "remarked": np.minimum(marks.min(axis=0), 1),
        "misspelt": squash(np.bincount(pair, is_misspelt, size)),
        "attested": best_of(pair, is_attested, size),
        "reordered": (source.words.bag[names.source] == target.words.bag[names.target]).astype(np.float32),
        "first": first,
        "last": last,
    }


def _kinship(source: NameWords, target: NameWords, words: Pairs) -> tuple[Flags, Flags]:
    """Whether each two words are spellings of one, and whether one is short for the other."""
    distinct = Pairs.from_keys(words.keys)
    ours, theirs = source.texts.gather(distinct.source), target.texts.gather(distinct.target)
    left, right = ours.to_numpy(), theirs.to_numpy()
    shorter = np.minimum(ours.str.len_bytes().to_numpy(), theirs.str.len_bytes().to_numpy())
    is_start = (
        pl.select(pl.lit(ours).str.starts_with(pl.lit(theirs)) | pl.lit(theirs).str.starts_with(pl.lit(ours)))
        .to_series()
        .to_numpy()
    )
    is_slip = (scores(left, right, OSA.distance, score_cutoff=2) <= 1 + (shorter > 8)) & (shorter > 3)
    is_slip |= (scores(left, right, JaroWinkler.similarity, score_cutoff=SAME_WORD) > 0) & (shorter > 3) & ~is_start
    is_nickname = found_at(_nicknames(), source.vocabulary[distinct.source] ^ target.vocabulary[distinct.target])[1]
    places = distinct.locate(words)[0]
    return is_slip[places], ((is_start | is_nickname) & ~is_slip)[places]


def _is_acronym(short: _Unshared, long: _Unshared) -> Flags:
    """The pairs in which one name's only unshared word is the first letters of the other's."""
    rows = np.flatnonzero((short.groups.counts == 1) & (long.groups.counts > 1))
    words = short.word[short.groups.starts[rows]]
    rows = rows[short.lexicon.words.initial[words] == long.lexicon.words.initial[long.word[long.groups.starts[rows]]]]
    found = np.zeros(len(short.counts), bool)
    found[rows] = (
        _spelt(short.lexicon.words.texts.gather(short.word[short.groups.starts[rows]])) == long.initials()[rows]
    )
    return found


def _spelt(words: pl.Series) -> Ids:
    letters = np.frombuffer(words.str.head(7).str.pad_end(7, "\0").str.join().item().encode(), "B").reshape(-1, 7)
    codes: Ids = letters.astype(np.int64) @ (1 << 7 * np.arange(7))
    return codes


@cache
def _nicknames() -> Ids:
    table = nicknames()
    return np.sort(table["name1"].hash().to_numpy() ^ table["name2"].hash().to_numpy())
