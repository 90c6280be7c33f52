"""Entities' ids in this API. OpenRefine puts an id into a URL unescaped, so an id holds nothing that needs escaping."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import polars as pl

_PLAIN = re.compile(r"[\w.,:/()@-]+")
_CODED = "~"


@dataclass(frozen=True)
class Ids:
    prefix: str  # the namespace that is left out of ids; empty for a table

    @classmethod
    def of(cls, entities: pl.DataFrame, *, is_table: bool) -> Self:
        """`entities` have a `node`, and say whether it is `linkable`."""
        if is_table:
            return cls("")
        nodes = entities["node"].filter(entities["linkable"])
        namespaces = nodes.str.replace(r"([/#])[^/#]*$|^([^/#]*:)[^/#:]*$", "$1$2")
        return cls(namespaces.mode().sort()[0])

    def id(self, node: str) -> str:
        """The end of the IRI, or else all of it, or else all of it in base 64."""
        local = node.removeprefix(self.prefix)
        for plain in (node if ":" in local else local, node):
            if _PLAIN.fullmatch(plain):
                return plain
        return _CODED + urlsafe_b64encode(node.encode()).decode().rstrip("=")

    def node(self, id: str) -> str:
        """A whole IRI also stands for itself."""
        if id.startswith(_CODED):
            with suppress(ValueError):
                return urlsafe_b64decode(id[1:] + "==").decode()
        return id if ":" in id else self.prefix + id
