"""Which of a run's transformations brought two values together."""

from collections.abc import Iterator

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.prepare.transforms import NAMES
from kglink.prepare.transforms.apply import Respeller


class Spellings:
    def __init__(self, rules: pl.DataFrame, naming: frozenset[str]) -> None:
        """`naming` are the predicates that give the source's names."""
        self._rules, self._naming = rules, naming
        self._finals: dict[str, tuple[dict[str, str], Respeller]] = {}

    def between(self, property: str, ours: str, theirs: str) -> Iterator[tuple[str, str]]:
        """A phrase that only our folded text has and one that only theirs has, which the rules make the same."""
        finals, _ = self._of(property)
        left, right = _phrases(ours, finals), _phrases(theirs, finals)
        others = {finals[phrase]: phrase for phrase in right if phrase not in left and finals[phrase]}
        return ((phrase, others[finals[phrase]]) for phrase in left if phrase not in right and finals[phrase] in others)

    def unified(self, property: str, text: str) -> str:
        finals, respell = self._of(property)
        return str(respell(pl.Series([text]))[0]) if _phrases(text, finals) else text

    def _of(self, property: str) -> tuple[dict[str, str], Respeller]:
        """The spelling that each phrase ends up in."""
        name = property.rpartition(PATH_STEP)[2]
        if name not in self._finals:
            rules = self._rules.filter(
                pl.col("property").fill_null(name).is_in([name, NAMES if name in self._naming else name])
            )
            phrases = pl.concat([rules["from"], rules["to"]]).unique().sort()
            respell = Respeller(rules)
            self._finals[name] = dict(zip(phrases, respell(phrases), strict=True)), respell
        return self._finals[name]


def _phrases(text: str, known: dict[str, str]) -> list[str]:
    """Those in the text, but not as a part of a longer one."""
    text = f" {text} "
    found = [phrase for phrase in known if f" {phrase} " in text]
    return [phrase for phrase in found if not any(f" {phrase} " in f" {other} " for other in found if other != phrase)]
