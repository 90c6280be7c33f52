"""Answers a batch of queries with a matcher."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kglink.core.errors import InputError
from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.linker.matcher import Matcher, Record, Relation, Value
from kglink.project.binding import Binding
from kglink.service.reconcile.catalogue import ANY_TYPE, Catalogue
from kglink.service.reconcile.messages import Entity, Query
from kglink.service.reconcile.names import turned
from kglink.service.reconcile.reviews import Reviews

DEFAULT_LIMIT, MAX_LIMIT = 5, 50
_UNSCORED = 0.5  # for an entity that only its exact name brought up


class _Candidate(NamedTuple):
    node: str
    probability: float
    is_match: bool


@dataclass
class _Search:
    name: str
    namesakes: list[str]  # the entities with this very name
    record: Record
    limit: int
    types: frozenset[str] | None  # None allows any
    is_bare: bool  # a name, and nothing else
    values: tuple[Value, ...]  # besides the name
    found: list[_Candidate] = field(default_factory=list)


def answer(
    batch: dict[str, Query | InputError],
    matcher: Matcher,
    catalogue: Catalogue,
    decided: tuple[Reviews, Binding] | None = None,
) -> dict[str, Any]:
    queries = {key: query for key, query in batch.items() if isinstance(query, Query)}
    texts = [_text(query.query) for query in queries.values()]
    texts += [turned(text) for text in texts]
    texts += [_text(v) for q in queries.values() for p in q.properties if p.pid in catalogue.relations for v in p.v]
    named = catalogue.names.named(texts)
    searches = {key: _search(query, matcher, catalogue, named) for key, query in queries.items()}
    # A call of the matcher costs much the same for one query or many. Its limit sways the scores, so there are two.
    groups = defaultdict(list)
    for search in searches.values():
        if search.record != Record() and (search.types is None or search.types):
            limit = DEFAULT_LIMIT if search.limit <= DEFAULT_LIMIT else MAX_LIMIT
            groups[search.types or frozenset(), limit].append(search)
    for (types, limit), group in groups.items():
        _fill(group, types, limit, matcher, catalogue)
    if decided:
        reviews, binding = decided
        for key, search in searches.items():
            offered = [candidate.node for candidate in search.found]
            _bind(search, reviews.answers(binding, _text(queries[key].query), search.values, offered), catalogue)
    cards = catalogue.cards([found.node for search in searches.values() for found in search.found])
    return {
        key: {"result": [cards[found.node] | _verdict(found) for found in searches[key].found]}
        if key in searches
        else {"result": [], "error": str(query)}
        for key, query in batch.items()
    }


def _search(query: Query, matcher: Matcher, catalogue: Catalogue, named: dict[str, list[str]]) -> _Search:
    facts, name = list(_facts(query, catalogue, named)), _text(query.query)
    if not named[name] and named[turned(name)]:
        name = turned(name)
    values = tuple(fact for fact in facts if isinstance(fact, Value))
    record = Record(values, tuple(fact for fact in facts if isinstance(fact, Relation)))
    record = matcher.counterparts.in_source_terms(record) if facts else record
    is_bare, values = record == Record(), record.values
    if name:
        record = replace(record, values=(Value(matcher.counterparts.name, name), *record.values))
    is_typed = query.type and ANY_TYPE["id"] not in query.type
    types = catalogue.stated_classes(query.type) if is_typed else None
    return _Search(name, named[name], record, min(int(query.limit or DEFAULT_LIMIT), MAX_LIMIT), types, is_bare, values)


def _facts(query: Query, catalogue: Catalogue, named: dict[str, list[str]]) -> Iterator[Value | Relation]:
    """In the target's terms. For a relation, a name will do where it names one entity."""
    for given in query.properties:
        for value in given.v:
            text = _text(value)
            if given.pid in catalogue.relations:
                neighbours = [catalogue.ids.node(value.id)] if isinstance(value, Entity) else named[text]
                if len(neighbours) == 1:
                    yield Relation(given.pid, neighbours[0])
                    continue
            if text:
                yield Value(given.pid, text)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case Entity():
            return _text(value.name or value.id)
        case bool():
            return str(value).lower()
        case float():
            return str(value).removesuffix(".0")
    return str(value).strip()[:MAX_TEXT_LENGTH]


def _fill(searches: list[_Search], types: frozenset[str], limit: int, matcher: Matcher, catalogue: Catalogue) -> None:
    found = matcher.search([search.record for search in searches], limit, types)
    for number, *candidate in found.select("query", "target", "probability", "linked").rows():
        searches[number].found.append(_Candidate(*candidate))
    by_ids = [catalogue.ids.node(search.name) for search in searches]
    offered = catalogue.offered([*by_ids, *(node for search in searches for node in search.namesakes)], types)
    exact = [[by_id, *search.namesakes] for search, by_id in zip(searches, by_ids, strict=True)]
    ruled_out = matcher.ruled_out([search.record for search in searches], exact)
    for number, (search, by_id) in enumerate(zip(searches, by_ids, strict=True)):
        allowed = {node for node in exact[number] if node in offered and (number, node) not in ruled_out}
        namesakes = [node for node in search.namesakes if node in allowed]
        candidates = _with_exact(search, namesakes, by_id if search.name and by_id in allowed else None)
        search.found = candidates[: search.limit]


def _with_exact(search: _Search, namesakes: list[str], by_id: str | None) -> list[_Candidate]:
    """The matcher's candidates, the entity with this id, and those with this very name. One matches at most."""
    found = search.found
    if by_id and not namesakes:
        # A bare number is as likely a name, such as a film's, that the target lacks.
        others = (other._replace(is_match=False) for other in found if other.node != by_id)
        return [_Candidate(by_id, 1.0, not search.name.isdecimal()), *others]
    matches = {candidate.node for candidate in found if candidate.is_match}
    if len(matches) > 1 or (search.is_bare and set(namesakes) - matches):
        found = [candidate._replace(is_match=False) for candidate in found]
    seen = {candidate.node for candidate in found[: search.limit]}
    if seen.isdisjoint(namesakes):
        rank = max(_UNSCORED, found[0].probability) if found and search.is_bare else _UNSCORED
        found = [*(_Candidate(node, rank, False) for node in namesakes), *found[: search.limit]]
    if by_id and by_id not in {candidate.node for candidate in found}:
        found = [*found, _Candidate(by_id, _UNSCORED, False)]
    return sorted(found, key=lambda candidate: -candidate.probability)


def _bind(search: _Search, answers: dict[str, set[bool | None]], catalogue: Catalogue) -> None:
    """Where the query may be any of several entities, one rejection stops a match, and only all of them a score."""
    confirmed = [node for node, said in answers.items() if said == {True}]
    if confirmed:
        confirmed = sorted(catalogue.offered(confirmed, search.types or frozenset())) * (search.types != frozenset())
    found = [_Candidate(node, 1.0, len(confirmed) == 1) for node in confirmed]
    for node, probability, is_match in search.found:
        if (said := answers.get(node, set())) != {True}:
            found.append(
                _Candidate(node, probability * (said != {False}), is_match and not confirmed and False not in said)
            )
    search.found = sorted(found, key=lambda candidate: -candidate.probability)[: search.limit]


def _verdict(candidate: _Candidate) -> dict[str, Any]:
    probability = round(candidate.probability, 4)
    features = [{"id": "probability", "value": probability}]
    return {"score": round(100 * probability, 2), "match": candidate.is_match, "features": features}
