"""Which entities hold some values, found through a store's indexes."""

import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from kglink.core.errors import ServerError
from kglink.core.records import INVERSE_STEP
from kglink.core.vocabulary import KGLINK, STRING
from kglink.io.read.remote.scopes import Scope, merged
from kglink.io.sparql.faults import Incomplete, Refused
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import LISTED, Selection
from kglink.io.sparql.terms import BATCH, batches, iri, literal, split, term_at
from kglink.progress import Progress

Path = tuple[str, ...]  # of predicates, from an entity to its value
Example = tuple[str, Path, str]  # an entity, and a text that it has
ANY: Path = (KGLINK,)  # a step that is no predicate of the store stands for any

MOST_ROWS = 10_000  # of one query
START = 3  # letters by which given names are told apart
_SEARCHES_AT_ONCE = 20
_CONTAINS = "<bif:contains>"


@dataclass(frozen=True, eq=False)
class Question:
    pattern: Callable[[list[str]], str]  # for some of the keys; it binds ?entity and ?key
    keys: list[str]
    most: int  # entities to take for one key
    at_once: int = BATCH


def equal_to(path: Path, terms: Iterable[str], most: int) -> Question:
    """`terms` are written literals or IRIs."""
    return Question(lambda keys: f"VALUES ?key {{ {' '.join(keys)} }} {_steps(path, 'key')}", sorted(set(terms)), most)


def with_given_name(family: Path, given: Path, starts: dict[str, set[str]], most: int) -> Question:
    """For each written family name, the entities whose given name has one of its `starts`."""
    rows = [f"({term} {literal('|' + '|'.join(sorted(own)) + '|')})" for term, own in sorted(starts.items())]
    fits = f'FILTER(CONTAINS(?starts, CONCAT("|", LCASE(SUBSTR(STR(?given), 1, {START})), "|")))'
    joined = f"{_steps(family, 'key')} {_steps(given, 'given')} {fits}"
    return Question(lambda keys: f"VALUES (?key ?starts) {{ {' '.join(keys)} }} {joined}", rows, most)


def containing(path: Path, texts: Iterable[str], most: int) -> Question:
    """By Virtuoso's text index: the entities whose value has all the words of a text, in any order and case."""

    def pattern(keys: list[str]) -> str:
        steps = _steps(path, "text")
        return " UNION ".join(f"{{ {steps} ?text {_CONTAINS} {key} BIND({n} AS ?key) }}" for n, key in enumerate(keys))

    return Question(pattern, sorted({search for text in texts if (search := _search(text))}), most, _SEARCHES_AT_ONCE)


def _search(text: str) -> str:
    words = sorted(set(re.findall(r"[^\W_]{2,}", text.lower())))
    return literal(" AND ".join(f"'{word}'" for word in words)) if words else ""


def _steps(path: Path, end: str) -> str:
    """From the value to the entity, for stores that join in the order given."""
    nodes, triples = ["?entity", *(f"?{end}{depth}" for depth in range(1, len(path))), f"?{end}"], []
    for depth, step in enumerate(path):
        name = step.removeprefix(INVERSE_STEP)
        near, far = nodes[depth : depth + 2][:: 1 if name == step else -1]
        triples.append(f"{near} {f'?{end}Step{depth}' if name.startswith(KGLINK) else iri(name)} {far} .")
    return " ".join(reversed(triples))


class Holders:
    def __init__(self, pager: Pager, scopes: list[Scope], example: Example | None, progress: Progress) -> None:
        """The ways in which the `example` can be found show what the store's indexes can do."""
        self._pager, self._scopes, self._progress = pager, merged(scopes, for_matching=True), progress
        self.has_text_index = self._has_one_kind_of_string = False
        if example:
            entity, path, text = example
            self.has_text_index = self._finds(entity, containing(path, [text], 1))
            terms = literal(text), literal(text, datatype=STRING)
            self._has_one_kind_of_string = all(self._finds(entity, equal_to(path, [term], 1)) for term in terms)

    def _finds(self, entity: str, question: Question) -> bool:
        pattern = question.pattern(question.keys).replace("?entity", iri(entity))
        with suppress(Incomplete, Refused):
            return bool(question.keys) and any(self._pager.count(scope.matching(pattern)) for scope in self._scopes)
        return False

    def _batches(self, question: Question) -> list[list[str]]:
        keys = pl.Series(question.keys, dtype=pl.String)
        is_repeat = keys.str.contains(f'"^^<{STRING}>', literal=True) & self._has_one_kind_of_string
        return batches(keys.filter(~is_repeat), question.at_once)

    def of(self, questions: list[Question]) -> pl.DataFrame:
        """Each `node` that was taken, and how many it `stands_for`: more than one where a key has too many."""
        jobs = [
            (question, scope, keys)
            for question in questions
            for keys in self._batches(question)
            for scope in self._scopes
        ]
        found = [_taken(split(b""), 1)]
        for done, parts in enumerate(self._pager.each(lambda job: self._answer(*job), jobs), 1):
            found += parts
            self._progress.step(f"Looking up in {self._pager.store.name}", done, len(jobs))
        return pl.concat(found)

    def _answer(self, question: Question, scope: Scope, keys: list[str]) -> list[pl.DataFrame]:
        def select(some: list[str]) -> Selection:
            selection = scope.matching(f"{question.pattern(some)} FILTER(isIRI(?entity))")
            return replace(selection, template=f"?entity {LISTED} ?key", repeats=True)

        parts = []
        for some, rows in self._pager.in_parts(select, keys, MOST_ROWS):
            if rows is None:  # going on would hide the namesakes
                raise ServerError(
                    f"{self._pager.store.name} does not answer in time who has the value {some[0][:200]}. "
                    "Raise --timeout or the server's limit, or use a dump."
                )
            if rows == MOST_ROWS:
                lines = self._pager.store.construct(select(some).page(0, MOST_ROWS)).lines
            else:
                lines = self._pager.read_counted(select(some), rows)
            parts.append(_taken(lines, question.most))
        return parts


def _taken(lines: pl.Series, most: int) -> pl.DataFrame:
    """The draw goes by the IRI alone, so that a rerun makes the same."""
    nodes = term_at(lines, 0).str.strip_chars("<>")
    lots = pl.Series([zlib.crc32(node.encode()) for node in nodes], dtype=pl.UInt32)
    found = pl.DataFrame({"node": nodes, "key": term_at(lines, 2), "lot": lots}).sort("lot", "node")
    found = found.with_columns(stands_for=(pl.len().over("key") / most).clip(1))
    return found.filter(pl.int_range(pl.len()).over("key") < most).select("node", "key", "stands_for")
