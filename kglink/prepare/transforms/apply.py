"""Rewrite text so that the two spellings of each rule become one."""

from collections import Counter

import polars as pl


class Respeller:
    """Rewrites whole words and phrases of folded texts. Apply the same rules to BOTH inputs.

    `from` becomes `to`, unless `from` has more partners, as `asian` has in `chinese` and `thai`: then they become it.
    Phrases whose `to` is empty are left out first.
    The column `property` is not read, so filter the rules first to keep them to one property.
    """

    def __init__(self, rules: pl.DataFrame) -> None:
        steps = dict.fromkeys(rules.filter(to="")["from"], ""), _rewrites(rules.filter(pl.col("to") != ""))
        self._steps = [_replacements(rewrites) for rewrites in steps if rewrites]

    def __call__(self, texts: pl.Series) -> pl.Series:
        if not (self._steps and len(texts)):
            return texts
        rewritten = bracketed(texts)
        for phrases, results in self._steps:
            rewritten = rewritten.str.replace_many(phrases, results, leftmost=True)
        return rewritten.str.replace_all("><", " ", literal=True).str.strip_chars("<>").rename(texts.name)


def bracketed(texts: pl.Series) -> pl.Series:
    """`<new><york>`: in this form a plain search for a phrase finds whole words only."""
    return "<" + texts.str.replace_all(" ", "><", literal=True) + ">"


def _replacements(rewrites: dict[str, str]) -> tuple[list[str], list[str]]:
    # Longest first, and a final spelling maps to itself, so that `new york city` does not gain a second `city`.
    phrases = sorted(rewrites, key=lambda phrase: (-len(phrase), phrase))
    results = bracketed(pl.Series([rewrites[phrase] for phrase in phrases])).replace("<>", "")
    return bracketed(pl.Series(phrases)).to_list(), results.to_list()


def _rewrites(rules: pl.DataFrame) -> dict[str, str]:
    rules = rules.sort("score", "from", "to", descending=True)
    pairs = rules.select("from", "to").unique(maintain_order=True).rows()
    partners = Counter(phrase for pair in {frozenset(pair) for pair in pairs} for phrase in pair)
    results = {to for _, to in pairs}

    def generality(phrase: str) -> tuple[int, bool, str]:
        return partners[phrase], phrase in results, phrase

    wider: dict[str, str] = {}
    for pair in pairs:
        narrow, wide = sorted(pair, key=generality)
        if narrow != wide:
            wider.setdefault(narrow, wide)
    final: dict[str, str] = {}
    for phrase in sorted(partners, key=generality, reverse=True):
        final[phrase] = final[wider[phrase]] if phrase in wider else phrase
    return final
