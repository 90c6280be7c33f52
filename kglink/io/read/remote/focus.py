"""The entities that a class or a graph pattern selects, found on the server."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import polars as pl

from kglink.core.errors import InputError
from kglink.core.prefixes import WELL_KNOWN, class_iris, expand
from kglink.core.settings import ReadOptions
from kglink.core.text.normalize import local_names
from kglink.core.vocabulary import RDFS, terms_with_role
from kglink.io.read.remote.scopes import Scope, merged
from kglink.io.sparql.faults import Incomplete
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import LISTED, Selection
from kglink.io.sparql.terms import batches, iri, iris_among, split, term_at, values, without

_SUBCLASS = iri(RDFS + "subClassOf")
_CLASSES_LISTED = 12
_PREFIX = r"((?:\w[\w.-]*)?):"
_DECLARATIONS = re.compile(r"(?:\s*(?:PREFIX\s+[^\s:]*:|BASE)\s*<[^>]*>)*", re.IGNORECASE)


def find_focus(
    pager: Pager, scopes: list[Scope], options: ReadOptions, declared: Mapping[str, str] = {}
) -> tuple[pl.Series, pl.Series]:
    """The IRIs to link, and the triples that make their classes subclasses of the chosen one."""
    scopes = merged(scopes, for_matching=True)
    side, selected, hierarchy = options.side, [], split(b"")
    if options.entity_class:
        classes, hierarchy = subclasses(pager, scopes, _classes_named(pager, scopes, options))
        patterns = [f"{values('?class', batch)} {typed('?entity', '?class')}" for batch in batches(classes)]
        selected.append(_names(pager, "?entity", _in_each(scopes, patterns)))
        if selected[0].is_empty():
            raise _no_such_class(pager, scopes, options, ambiguous=False)
    if options.where:
        prologue, pattern = split_pattern(options.where, f"--{side}-where", declared)
        matches = [replace(scope.matching_across(pattern), prologue=prologue) for scope in scopes]
        selected.append(_names(pager, "?entity", matches))
    focus = selected[0].filter(selected[0].is_in(selected[-1].implode()))
    if focus.is_empty():
        of_class = f" of the class {options.entity_class}" if options.entity_class else ""
        raise InputError(f"--{side}-where matches no entity{of_class} in {pager.store.name}. Try it in a SELECT query.")
    return focus, hierarchy


def split_pattern(where: str, flag: str, declared: Mapping[str, str]) -> tuple[str, str]:
    """A pattern's PREFIX lines, and the rest as a group."""
    pattern = _DECLARATIONS.sub("", where, count=1)
    prologue = where.removesuffix(pattern)
    if not re.search(r"[?$]entity\b", pattern):
        raise InputError(
            f"{flag} does not mention ?entity. Give a pattern such as '?entity a <https://schema.org/Book>'."
        )
    known = WELL_KNOWN | dict(declared)
    for prefix in sorted(known.keys() & {*re.findall(_PREFIX, pattern)} - {*re.findall(r"\s([^\s:]*):", prologue)}):
        prologue += f" PREFIX {prefix}: {iri(known[prefix])}"
    return prologue, f"{{ {pattern}\n}}"


def _in_each(scopes: list[Scope], patterns: list[str]) -> list[Selection]:
    return [scope.matching(pattern) for scope in scopes for pattern in patterns]


def _names(pager: Pager, variable: str, selections: list[Selection]) -> pl.Series:
    named = [replace(one, pattern=f"{one.pattern} FILTER(isIRI({variable}))") for one in selections]
    found = pager.read_each([(selection.listing(variable), None) for selection in named])
    return iris_among(term_at(pl.concat([split(b""), *found]), 0))


def typed(entity: str, kind: str) -> str:
    return joined(entity, "Type", kind)


def joined(subject: str, role: str, to: str) -> str:
    return " UNION ".join(f"{{ {subject} {iri(predicate)} {to} }}" for predicate in terms_with_role(role))


def _classes_named(pager: Pager, scopes: list[Scope], options: ReadOptions) -> list[str]:
    """As in a file, a local name will do where it names one class."""
    wanted = options.entity_class or ""
    if ":" in wanted:
        iri(expand(wanted), f"--{options.side}-class")
        return class_iris(wanted)
    patterns = [typed("?entity", "?class"), joined("?subclass", "Subclass", "?class")]
    classes = _names(pager, "?class", _in_each(scopes, patterns))
    found = classes.filter(local_names(classes) == wanted)
    if len(found) != 1:
        raise _no_such_class(pager, scopes, options, ambiguous=len(found) > 1)
    return found.to_list()


def subclasses(pager: Pager, scopes: list[Scope], roots: list[str]) -> tuple[pl.Series, pl.Series]:
    """Level by level, since stores limit property paths or lack them."""
    classes = newest = pl.Series(roots)
    hierarchy = split(b"")
    while len(newest):
        narrower = joined("?s", "Subclass", "?o")
        patterns = [f"{values('?o', batch)} {narrower} FILTER(isIRI(?s))" for batch in batches(newest)]
        selections = [replace(one, template=f"?s {_SUBCLASS} ?o") for one in _in_each(scopes, patterns)]
        found = pager.read_each([(selection, None) for selection in selections])
        hierarchy = pl.concat([hierarchy, *found])
        newest = without(iris_among(term_at(hierarchy, 0)), classes)
        classes = pl.concat([classes, newest])
    return classes, hierarchy


def _no_such_class(pager: Pager, scopes: list[Scope], options: ReadOptions, *, ambiguous: bool) -> InputError:
    flag = f"--{options.side}-class"
    problem = "several classes named" if ambiguous else "no entity of the class"
    commonest: list[str] = []
    for scope in scopes:
        members = scope.matching(typed("?entity", "?class"))
        tally = f"SELECT ?class (COUNT(*) AS ?n) WHERE {{ {members.pattern} }} GROUP BY ?class ORDER BY DESC(?n)"
        query = f"CONSTRUCT {{ ?class {LISTED} ?n }} WHERE {{ {{ {tally} LIMIT {_CLASSES_LISTED} }} }}"
        with suppress(Incomplete):  # a huge endpoint cannot count them, and the message is still of use
            commonest += iris_among(term_at(pager.store.construct(query).lines, 0)).to_list()
    listed = "".join(f"\n  {name}" for name in dict.fromkeys(commonest))
    advice = f"Give the full IRI of one of its classes:{listed}" if listed else f"Check the IRI, or leave out {flag}."
    return InputError(f"{pager.store.name} has {problem} '{options.entity_class}' ({flag}). {advice}")
