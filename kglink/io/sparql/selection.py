"""A set of triples in a store, and the queries that count it and page through it."""

from dataclasses import dataclass, replace
from typing import Self

from kglink.core.vocabulary import KGLINK, XSD

LISTED = f"<{KGLINK}listed>"
EXACT = KGLINK + "exact:"  # before a datatype, it keeps a store from reading a number's text and rounding it again

# SPARQL has no checksum, but these sum to one. STR fails on a blank node in some stores.
_SUBJECT, _OBJECT = 'COALESCE(STR(?s), "")', 'COALESCE(STR(?o), "")'
LENGTHS = f"SUM(STRLEN({_OBJECT}))"
HASHES = f'SUM(<{XSD}integer>(CONCAT("1", SUBSTR(REPLACE(MD5(CONCAT({_SUBJECT}, {_OBJECT})), "[a-f]", ""), 1, 6))))'

_UNROUNDED = (
    f"BIND(IF(isLiteral(?o) && DATATYPE(?o) = <{XSD}double>, STRDT(STR(?o), <{EXACT}{XSD}double>), "
    f"IF(isLiteral(?o) && DATATYPE(?o) = <{XSD}float>, STRDT(STR(?o), <{EXACT}{XSD}float>), ?o)) AS ?exact)"
)


@dataclass(frozen=True)
class Selection:
    pattern: str
    dataset: str = ""  # FROM clauses
    repeats: bool = False  # whether the pattern can match one triple twice
    template: str = "?s ?p ?o"
    prologue: str = ""

    def listing(self, variable: str) -> Self:
        """One triple for each value of `variable`, which is its subject."""
        return replace(self, template=f"{variable} {LISTED} {LISTED}", repeats=True)

    def first(self, limit: int) -> Self:
        """At most so many of its triples. The store can stop there."""
        return replace(self, pattern=f"{{ {self._select()} LIMIT {limit} }}", repeats=False)

    def rows(self) -> str:
        """A pattern with one solution for each triple."""
        return self._select() if self.repeats else self.pattern

    def tally(self, checksum: str | None = None) -> str:
        columns = "(COUNT(*) AS ?rows)" + (f" ({checksum} AS ?checksum)" if checksum else "")
        return f"{self.prologue} SELECT {columns} {self.dataset} WHERE {{ {self.rows()} }}"

    def page(self, offset: int, limit: int, *, in_order: bool = False, unrounded: bool = False) -> str:
        rows = self._select()
        if in_order:  # Virtuoso refuses to sort and slice in one query beyond its row cap
            rows = f"SELECT {self._variables} WHERE {{ {{ {rows} ORDER BY {self._variables} }} }}"
        template, where = self.template, f"{{ {rows} LIMIT {limit} OFFSET {offset} }}"
        if unrounded and self.is_of_triples:
            template, where = template.removesuffix("?o") + "?exact", f"{where} {_UNROUNDED}"
        return f"{self.prologue} CONSTRUCT {{ {template} }} {self.dataset} WHERE {{ {where} }}"

    @property
    def is_of_triples(self) -> bool:
        """Whether it selects triples of the store, and not a list or a tally."""
        return self.template.startswith("?s ") and self.template.endswith(" ?o")

    @property
    def _variables(self) -> str:
        return " ".join(term for term in self.template.split() if term.startswith("?"))

    def _select(self) -> str:
        return f"SELECT {'DISTINCT ' * self.repeats}{self._variables} WHERE {{ {self.pattern} }}"
