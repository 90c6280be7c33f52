"""The default bases, under which a table's rows and a file's relative IRIs go when the user gives none.

A base has a tag, which keeps row 1 of one table apart from row 1 of another. Those of the first release had none.
"""

import re
from collections.abc import Mapping
from hashlib import sha256

import polars as pl

from kglink.core.vocabulary import KGLINK

_TAG_LENGTH = 12
_TAG = f"[0-9a-f]{{{_TAG_LENGTH}}}"
_DEFAULT = rf"^({KGLINK}(?:source|target|input\d+):(?:{_TAG}:)?|https://(?:{_TAG}\.)?(?:source|target)\.invalid/)"


def tag_for(identity: str) -> str:
    return sha256(identity.encode(errors="surrogateescape")).hexdigest()[:_TAG_LENGTH]


def tagged(base: str, tag: str) -> str:
    """A default base with this `tag` in place of its own. An empty one leaves it with none."""
    plain = re.sub(f"{_TAG}[:.]", "", base)
    if not tag:
        return plain
    return f"{plain}{tag}:" if plain.startswith(KGLINK) else plain.replace("//", f"//{tag}.")


def default_bases(names: pl.Series) -> list[str]:
    """Those that any of the `names` stand under, the commonest first."""
    counts = names.str.extract(_DEFAULT).drop_nulls().rename("base").value_counts()
    return counts.sort("count", "base", descending=True)["base"].to_list()


def rebased(names: pl.Series, moves: Mapping[str, str]) -> pl.Series:
    """`moves` gives a new base for some default ones."""
    if not moves:
        return names
    bases = names.str.extract(_DEFAULT)
    return (bases.replace(dict(moves)) + names.str.strip_prefix(bases)).fill_null(names)


def retagged(names: pl.Series, bases: list[str]) -> pl.Series:
    """A name whose base differs from one of `bases` only by its tag, as last week's may, goes under that one."""
    wanted = {tagged(base, ""): base for base in bases}
    return rebased(names, {base: wanted.get(tagged(base, ""), base) for base in default_bases(names)})
