"""The entities that a class or a pattern selects, where they are too many to list. No query here goes past a limit."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import polars as pl

from kglink.core.errors import InputError
from kglink.core.prefixes import OLD_SCHEMA, WELL_KNOWN, class_iris, expand
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import terms_with_role
from kglink.io.read.remote.focus import joined, split_pattern, subclasses, typed
from kglink.io.read.remote.scopes import Scope, merged
from kglink.io.sparql.faults import Incomplete, NotUnderstood
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import LISTED, Selection
from kglink.io.sparql.terms import batches, iri, iris_among, is_iri, literal, split, term_at, values

WINDOW = 100_000  # entities that are counted, and that the sample is drawn from
_GLIMPSE = 1000  # triples that show which namespaces a store uses


class Population:
    def __init__(self, pager: Pager, scopes: list[Scope], options: ReadOptions) -> None:
        self._pager, self._options = pager, options
        self._scopes = merged(scopes, for_matching=True)[::-1]  # the default graph first, since it may hold the others
        self._classes: pl.Series | None = None
        self.hierarchy = split(b"")  # the triples that make those classes subclasses of the chosen one
        if options.entity_class:
            self._classes, self.hierarchy = subclasses(pager, self._scopes, self._chosen_classes(options.entity_class))
        flag = f"--{options.side}-where"
        self._prologue, self._where = split_pattern(options.where, flag, {}) if options.where else ("", "")

    @property
    def size(self) -> int:
        """At most `WINDOW`. So many are assumed of a store that cannot count that far in time."""
        _, limit, count = self._window
        return count if count < limit else WINDOW

    @property
    def is_counted(self) -> bool:
        return self.size < WINDOW

    def exceeds(self, number: int) -> bool:
        if number <= WINDOW or self.is_counted:
            return self.size >= number
        with suppress(Incomplete):
            return self._pager.count(self._window[0].first(number)) == number
        return True

    def sample(self, size: int) -> pl.Series:
        """About so many of the first that the store lists. Chosen by a hash of the IRI, they are the same each time."""
        members, limit, count = self._window
        if count > size:
            first = members.first(limit)
            is_drawn = f'FILTER(MD5(STR(?entity)) < "{16**4 * size // count:04x}")'
            drawn = replace(first, pattern=f"{first.pattern} {is_drawn}")
            with suppress(Incomplete, NotUnderstood):
                found = self._some(drawn, 2 * size)
                return found if 2 * len(found) > size else self._pager.names(drawn)  # past a low row cap
        return self._pager.names(members) if count < min(size, limit) else self._some(members, size)

    def among(self, names: pl.Series) -> pl.Series:
        """Those of these IRIs that belong to it."""
        if self._classes is not None:
            # By their text, or a store may start from the predicate and go through every typed entity.
            is_type = f"FILTER(STR(?p) IN ({', '.join(map(literal, terms_with_role('Type')))}))"
            patterns = [f"{values('?s', batch)} ?s ?p ?o {is_type}" for batch in batches(names)]
            lines = self._read([scope.matching(pattern) for scope in self._scopes for pattern in patterns], "?s", "?o")
            is_member = term_at(lines, 2).str.strip_chars("<>").is_in(self._classes.implode())
            names = iris_among(term_at(lines.filter(is_member), 0))
        if self._where:
            matches = [one for batch in batches(names) for one in self._matching(values("?entity", batch))]
            names = iris_among(term_at(self._read(matches, "?entity", LISTED), 0))
        return names

    @cached_property
    def _window(self) -> tuple[Selection, int, int]:
        """The largest part that one query can list, a limit up to which the store counted it, and that count."""
        if self._classes is None:
            patterns = ["" if self._where else "?entity ?p ?o"]
        else:
            patterns = [f"{values('?class', batch)} {typed('?entity', '?class')}" for batch in batches(self._classes)]
        counted = []
        for members in (one for pattern in patterns for one in self._matching(f"{pattern} FILTER(isIRI(?entity))")):
            counted.append((members, *self._counted(members)))
            if counted[-1][1] == counted[-1][2]:
                return counted[-1]
        return max(counted, key=lambda part: part[2])

    def _counted(self, members: Selection) -> tuple[int, int]:
        for limit in (WINDOW, WINDOW // 10):
            with suppress(Incomplete):
                return limit, self._pager.count(members.first(limit))
        return 0, 0

    def _matching(self, pattern: str) -> list[Selection]:
        if not self._where:
            return [scope.matching(pattern).listing("?entity") for scope in self._scopes]
        both = f"{pattern} {self._where}"
        return [
            replace(scope.matching_across(both), prologue=self._prologue).listing("?entity") for scope in self._scopes
        ]

    def _read(self, selections: list[Selection], subject: str, value: str) -> pl.Series:
        jobs = [(replace(one, template=f"{subject} {LISTED} {value}", repeats=True), None) for one in selections]
        return pl.concat([split(b""), *self._pager.read_each(jobs)])

    def _some(self, listing: Selection, most: int) -> pl.Series:
        return iris_among(term_at(self._pager.store.construct(listing.page(0, most)).lines, 0))

    def _chosen_classes(self, wanted: str) -> list[str]:
        """The classes cannot be listed, so a local name is tried in the well-known namespaces and the store's own."""
        flag = f"--{self._options.side}-class"
        if ":" in wanted:
            iri(expand(wanted), flag)
            return class_iris(wanted)
        patterns = ["?s ?p ?o", *(f"?s {kind} ?o BIND({kind} AS ?p)" for kind in map(iri, terms_with_role("Type")))]
        lines = split(b"")
        for scope in self._scopes:
            if len(lines) < _GLIMPSE:
                glimpses = (self._pager.store.construct(scope.matching(one).page(0, _GLIMPSE)) for one in patterns)
                lines = pl.concat([lines, *(page.lines for page in glimpses)])
        seen = iris_among(pl.concat([term_at(lines, 1), term_at(lines, 2)])).str.replace("[^/#]*$", "").unique()
        guesses = sorted(filter(is_iri, {space + wanted for space in (*seen, *WELL_KNOWN.values(), OLD_SCHEMA)}))
        is_class = f"{typed('?s', '?class')} UNION {joined('?s', 'Subclass', '?class')}"
        selections = [
            Selection(f"{values('?class', batch)} FILTER EXISTS {{ {scope.matching(is_class).pattern} }}")
            for batch in batches(pl.Series(guesses, dtype=pl.String))
            for scope in self._scopes
        ]
        used = self._read(selections, "?class", LISTED)
        if len(found := iris_among(term_at(used, 0))) != 1:
            raise InputError(
                f"A look-up cannot tell which class of {self._pager.store.name} is '{wanted}' ({flag}). "
                f"Give its full IRI{': ' + ' or '.join(found) if len(found) else ''}."
            )
        return found.to_list()
