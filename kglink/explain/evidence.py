"""What agrees and what conflicts, each weighed by leaving it out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl
from rapidfuzz import fuzz

from kglink.core.arrays import Floats
from kglink.core.text.normalize import MAX_TEXT_LENGTH, fold
from kglink.core.text.values import parse_literals
from kglink.explain.edits import Edit, apply_edits, rewriting
from kglink.explain.explanation import Evidence, Status
from kglink.explain.pairing import NeighbourPair, ValuePair
from kglink.explain.spellings import Spellings
from kglink.explain.trials import Model
from kglink.explain.words import words_of
from kglink.features.similarities import kilometres
from kglink.features.values import YEAR
from kglink.linker.matcher.record import Record, Value

MAX_FINDINGS = 100
NEARBY = 25  # km
SIMILAR = 65  # of 100
_ORDER = ("agrees", "similar", "conflicts", "source_only", "target_only")


class Finding(NamedTuple):
    evidence: Evidence
    removal: Edit | None  # takes the source's part away


class _Read(NamedTuple):
    text: str  # as the matcher compares it
    is_text: bool
    year: int | None


def value_findings(pairs: list[ValuePair], spellings: Spellings | None = None) -> Iterator[Finding]:
    """Of a hub's values, only the first are read: those with a partner."""
    pairs = sorted(pairs, key=lambda pair: not (pair.ours and pair.theirs))[:MAX_FINDINGS]
    read = _read([value for pair in pairs for value in (pair.ours, pair.theirs) if value])
    every, quoted = [pair.theirs for pair in pairs if pair.theirs], set()
    for name, ours, theirs in pairs:
        if not ours:
            continue
        status: Status = "source_only"
        if theirs:
            texts = read[ours].text, read[theirs].text
            if spellings:
                yield from (_transformation(ours, theirs, *rule) for rule in spellings.between(name, *texts))
                texts = spellings.unified(name, texts[0]), spellings.unified(name, texts[1])
            status = _status(*texts, read[ours].is_text or read[theirs].is_text)
        elif theirs := next((other for other in every if _holds(read[other].text, read[ours].text)), None):
            status = "agrees" if read[ours].text == read[theirs].text else "similar"
        quoted.add(theirs)
        evidence = _of_values(status, ours, theirs)
        if theirs and (first := read[ours].year) and (second := read[theirs].year) and first != second:
            evidence = replace(evidence, apart=f"{abs(first - second):,} year{'s' * (abs(first - second) > 1)} apart")
        yield Finding(evidence, rewriting(ours, ours.text, None))
    yield from (Finding(_of_values("target_only", None, theirs), None) for theirs in every if theirs not in quoted)


def with_distance(findings: Iterable[Finding], points: Floats) -> Iterator[Finding]:
    """The values that give the source's place say how far it is from the target's. `points` has the two places."""
    distance = float(kilometres(points[:1], points[1:])[0])
    for evidence, removal in findings:
        numbers = {float(number) for number in re.findall(r"-?\d+\.\d+", evidence.source or "")}
        if distance > 0 and evidence.kind == "value" and numbers & set(points[0]):
            apart = f"{float(f'{distance:.3g}'):,.{1 if distance < 10 else 0}f} km apart"
            evidence = replace(evidence, status="similar" if distance <= NEARBY else "conflicts", apart=apart)
        yield Finding(evidence, removal)


def neighbour_findings(pairs: Sequence[NeighbourPair]) -> Iterator[Finding]:
    for pair in pairs[:MAX_FINDINGS]:
        ours, theirs = pair.ours, pair.theirs
        status: Status = "agrees" if pair.is_linked else "conflicts"
        evidence = Evidence(
            kind="neighbour",
            status="target_only" if not ours else status if theirs else "source_only",
            property=ours.property if ours else None,
            source=ours.neighbour if ours else None,
            target_property=theirs.property if theirs else None,
            target=theirs.neighbour if theirs else None,
            inward=ours.inward if ours else bool(theirs and theirs.inward),
        )
        removal = Edit(kind="relation", property=pair.role[0], inward=pair.role[1], before=evidence.source)
        yield Finding(evidence, removal if ours else None)


def weighing(findings: list[Finding], record: Record, model: Model) -> Callable[[], tuple[Evidence, ...]]:
    """Asks for the scores along with the model's next call, and gives a function that reads them."""
    findings = sorted(findings, key=lambda finding: _ORDER.index(finding.evidence.status))[:MAX_FINDINGS]
    removals = [finding.removal for finding in findings if finding.removal][: 2 * model.width]
    records = [apply_edits(record, [removal]) for removal in removals]
    model.expect(records)

    def weighed() -> tuple[Evidence, ...]:
        whole, *parts = model([record, *records])
        lost = {
            edit: round(whole.log_odds - part.log_odds, 2) + 0.0 for edit, part in zip(removals, parts, strict=True)
        }
        evidence = (replace(found, weight=lost.get(removal) if removal else None) for found, removal in findings)
        return tuple(sorted(evidence, key=lambda found: 1 if found.weight is None else -abs(found.weight)))

    return weighed


def _read(values: Sequence[Value]) -> dict[Value, _Read]:
    rows = [(value.text[:MAX_TEXT_LENGTH], value.datatype, value.language) for value in values]
    literals = parse_literals(
        pl.DataFrame(rows, dict.fromkeys(("text", "datatype", "language"), pl.String), orient="row")
    )
    is_text = literals["number"].is_null() & literals["year"].is_null()
    return dict(
        zip(values, map(_Read, literals["text"], is_text, literals.select(YEAR.cast(pl.Int64))["year"]), strict=True)
    )


def _status(ours: str, theirs: str, is_text: bool) -> Status:
    if sorted(ours.split()) == sorted(theirs.split()):
        return "agrees"
    if is_text:
        is_code = " " not in ours + theirs and any(map(str.isdigit, ours))  # one that is nearly right is wrong
        is_alike = fuzz.token_set_ratio(ours, theirs) >= SIMILAR or _shortens(ours, theirs) or _shortens(theirs, ours)
        return "similar" if is_alike and not is_code else "conflicts"
    return "similar" if ours.startswith(theirs + "-") or theirs.startswith(ours + "-") else "conflicts"  # as a year


def _shortens(short: str, long: str) -> bool:
    """As "alex webb" does "alexander dwight webb": each word begins one of the other's, and one is whole."""
    words, others = set(short.split()), set(long.split())
    return bool(words & others) and all(any(other.startswith(word) for other in others) for word in words)


def _holds(text: str, part: str) -> bool:
    """Whether a value is found under some other property. A small number would be by chance."""
    return len(part) > 3 and f" {part} " in f" {text} "


def _of_values(status: Status, ours: Value | None, theirs: Value | None) -> Evidence:
    return Evidence(
        kind="value",
        status=status,
        property=ours.property if ours else None,
        source=ours.text[:MAX_TEXT_LENGTH] if ours else None,
        target_property=theirs.property if theirs else None,
        target=theirs.text[:MAX_TEXT_LENGTH] if theirs else None,
    )


def _transformation(ours: Value, theirs: Value, our_phrase: str, their_phrase: str) -> Finding:
    words, phrase = words_of(ours), set(our_phrase.split())
    folded = fold(pl.Series(words, dtype=pl.String))
    rest = " ".join(word for word, parts in zip(words, folded, strict=True) if phrase.isdisjoint(parts.split()))
    evidence = replace(
        _of_values("agrees", ours, theirs), kind="transformation", source=our_phrase, target=their_phrase
    )
    return Finding(evidence, rewriting(ours, ours.text, rest or None))
