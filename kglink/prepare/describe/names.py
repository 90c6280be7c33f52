"""What each entity is called: from the values of its name properties, or from its IRI."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.frames import changes
from kglink.core.graph import Graph
from kglink.core.text.names import QUALIFIER, numbered, spelt, turned
from kglink.core.text.normalize import LATIN, local_names, script, where
from kglink.core.vocabulary import terms_with_role
from kglink.prepare.describe.languages import by_use
from kglink.prepare.describe.name_roles import (
    ACRONYM,
    ALIAS,
    FAMILY,
    GIVEN,
    GUESSED,
    MAIN,
    MIDDLE,
    PARTS,
    RELATED,
    SUFFIX,
)
from kglink.prepare.describe.nodes import values
from kglink.prepare.describe.paths import is_among

MAX_NAME_LENGTH = 250
ABBREVIATION = 3  # an alias this short stands for many things, so it counts as a value and not as a name
MAX_GIVEN_NAMES = 3
MIN_NAMESPACE = 3  # with fewer members, a namespace is somebody's Web site

_STATED = ["entity", "raw", "text", "label", "language", "role"]


def entity_names(named: pl.DataFrame, in_iris: pl.Series) -> pl.DataFrame:
    """`entity`, `raw`, `text`, `label`, `language` and `role`, from values with roles or else from IRIs.

    `text` is the canonical spelling. `label` is the name as it is shown, which keeps its life dates.
    """
    names = _stated_names(named, len(in_iris))
    if in_iris.null_count() == len(in_iris):
        return names
    from_iris = in_iris.to_frame("raw").with_row_index("entity").drop_nulls()
    unnamed = from_iris.join(names.filter(role=MAIN), on="entity", how="anti")
    return pl.concat(
        [names, unnamed.with_columns(text=spelt(unnamed["raw"]), label="raw", language=pl.lit(""), role=MAIN)]
    )


def _stated_names(named: pl.DataFrame, entities: int) -> pl.DataFrame:
    role, present = pl.col("role"), set(named["role"].unique())
    names = named.filter(~role.is_in([GUESSED, *PARTS])).select(_STATED)
    if present >= {GIVEN, FAMILY}:
        names = pl.concat([names, _from_parts(named)])
    # A property that only looks like a name, such as `fatherName`, serves where there is nothing better.
    for fallback in (own for own in (GUESSED, FAMILY, GIVEN) if own in present):
        is_named = np.zeros(entities, bool)
        is_named[names["entity"].filter(names["role"] == MAIN).to_numpy()] = True
        unnamed = named.filter(role == fallback, ~is_among("entity", is_named))
        best = unnamed.filter(pl.col("merit") == pl.col("merit").max().over("entity"))
        names = pl.concat([names, best.with_columns(role=MAIN).select(_STATED)])
    return names


def _from_parts(named: pl.DataFrame) -> pl.DataFrame:
    """Each given name with the family name. With a middle name or a suffix it also counts without, as lists vary."""
    keys = named.select(
        "entity", "role", key=pl.col("entity").cast(pl.Int64) * 2**32 + pl.col("literal")
    ).with_row_index()

    def part(role: int, most: int = 1) -> pl.DataFrame:
        own = keys.filter(role=role).sort("key").filter(changes("key"))
        rows = own.filter(pl.col("entity").ne_missing(pl.col("entity").shift(most)))["index"]
        return named[rows, ["entity", "raw", "text"]].select("entity", pl.col("raw", "text").name.suffix(str(role)))

    def joined(column: str, roles: list[int]) -> pl.Expr:
        return pl.concat_str([f"{column}{role}" for role in roles], separator=" ", ignore_nulls=True).alias(column)

    parts = part(GIVEN, MAX_GIVEN_NAMES).join(part(FAMILY), on="entity")
    parts = parts.join(part(MIDDLE), on="entity", how="left").join(part(SUFFIX), on="entity", how="left")
    forms = [
        (parts, [GIVEN, MIDDLE, FAMILY, SUFFIX], MAIN),
        (parts.drop_nulls(f"raw{MIDDLE}"), [GIVEN, FAMILY, SUFFIX], ALIAS),
        (parts.drop_nulls(f"raw{SUFFIX}"), [GIVEN, FAMILY], ALIAS),
    ]
    return pl.concat(
        own.select("entity", joined("raw", roles), joined("text", roles)).with_columns(
            label="raw", language=pl.lit(""), role=role
        )
        for own, roles, role in forms
    )


def labels(names: pl.DataFrame) -> pl.DataFrame:
    """`entity` and `label`: a main name, in the language that most of them are in or else in none."""
    spoken = by_use(names.filter(role=MAIN))
    order = [*spoken[:1], "", *spoken[1:]]
    rank = pl.col("language").replace_strict(order, range(len(order)), default=len(order))
    ranked = names.select("entity", "label", other=pl.col("role") != MAIN, rank=rank)
    return ranked.sort("entity", "other", "rank", "label").filter(changes("entity")).select("entity", "label")


def property_labels(graph: Graph, is_property: Flags) -> pl.DataFrame:
    """`entity` and `label`: in English or in no language, else the end of the IRI, unless that is a code."""
    ids = pl.Series(is_property).arg_true()
    in_iris = pl.DataFrame({"entity": ids, "label": local_names(graph.nodes.gather(ids))})
    if in_iris.is_empty():
        return in_iris
    stated = values(graph, *terms_with_role("Name")).filter(is_among("subject", is_property))
    rank = pl.when(pl.col("language").str.contains("^(?:en|en-.*|)$")).then(0).otherwise(2)
    named = graph.literals[stated["literal"]].select(entity=stated["subject"], label="text", rank=rank)
    in_iris = in_iris.with_columns(rank=pl.when(pl.col("label").str.contains(r"\d")).then(3).otherwise(1))
    return pl.concat([named, in_iris]).sort("rank", "label").unique("entity", keep="first").drop("rank")


def read_iris(iris: pl.Series) -> pl.DataFrame:
    """Each IRI's `namespace`, whether it `is_stray` (almost alone there), and its `name` unless those are codes.

    One name cannot tell whether it is a code: `1984` may be a title.
    """
    namespace, parent = pl.col("namespace"), pl.col("parent")
    frame = pl.DataFrame({"iri": iris, "name": local_names(iris)}).with_columns(
        namespace=pl.col("iri").str.strip_chars_end("/#").str.replace(r"([/#])[^/#]*$|^([^/#]*:)[^/#:]*$", "$1$2")
    )
    sizes = frame.group_by("namespace").len()
    frame = (
        frame.with_columns(parent=namespace.str.replace(r"[^/]*[/:]$", ""))
        .join(sizes, on="namespace", how="left", maintain_order="left")
        .join(sizes.rename({"namespace": "parent", "len": "around"}), on="parent", how="left", maintain_order="left")
        # A slash within a name, as in AC/DC, looks like a tiny namespace inside a large one.
        .with_columns(nested=(pl.col("around") > 100 * pl.col("len")).fill_null(False))
        .with_columns(
            namespace=pl.when("nested").then(parent).otherwise(namespace),
            name=pl.when("nested").then(namespace.str.strip_prefix(parent) + pl.col("name")).otherwise("name"),
        )
    )
    name = pl.col("name")
    is_code = name.str.contains(r"\d|^[a-zA-Z]?$")
    siblings = pl.len().over("namespace")
    # IRIs like /person/17/self give each entity a namespace of its own and all of them the same local name.
    is_suffix = (siblings <= 3) & (pl.len().over("name") > 3)
    readable = (is_code.mean().over("namespace") < 0.5) & ~is_suffix
    is_stray = (siblings < MIN_NAMESPACE) | namespace.str.contains("^(?:mailto|tel):")
    return frame.select("namespace", name=pl.when(readable).then(name.str.replace_all("_", " ")), is_stray=is_stray)


def comparable_names(names: pl.DataFrame) -> pl.DataFrame:
    """Names in their canonical spelling, the main ones first.

    Each also counts without a closing qualifier such as `(film)`, and turned round if it is `Family, Given`.
    """
    raw, role = pl.col("raw"), pl.col("role")
    shortest = pl.when(role == MAIN).then(1).when(role == ACRONYM).then(ABBREVIATION).otherwise(ABBREVIATION + 1)
    names = names.select(
        *("entity", "raw", "text", "language"),
        is_main=role == MAIN,
        is_bare=False,
        is_related=role == RELATED,
        shortest=shortest,
    )
    if names["raw"].str.contains(f"{QUALIFIER}|,| [IV]$").any():
        names = pl.concat([names, _variants(names)])
    is_foreign = names["raw"].str.len_bytes() > names["raw"].str.len_chars()
    scripts = pl.repeat(LATIN, len(names), dtype=pl.UInt8, eager=True)
    if is_foreign.any():
        scripts.scatter(is_foreign.arg_true(), names.filter(is_foreign).select(script(raw)).to_series())
    written = where(names["raw"], is_foreign, lambda some: some.str.normalize("NFKC")).str.replace_all(r"\W+", "")
    names = (
        names.with_columns(pl.col("text").str.head(MAX_NAME_LENGTH), script=scripts, written=written.hash())
        .filter(pl.col("text").str.len_bytes() >= pl.col("shortest"))
        .drop("raw", "shortest")
        .sort("entity", ~pl.col("is_main"), "is_related", "text", "language", "is_bare", "written")
    )
    return names.filter(pl.struct("entity", "text", "language").hash().is_first_distinct())


def _variants(names: pl.DataFrame) -> pl.DataFrame:
    raw, lesser = pl.col("raw"), {"is_main": False, "shortest": ABBREVIATION + 1}
    bare = names.filter(raw.str.contains(QUALIFIER)).with_columns(
        raw.str.replace(QUALIFIER, ""), is_bare=True, **lesser
    )
    names = pl.concat([names, bare])
    inverted = names.filter(raw.str.contains(",", literal=True))
    lettered = names.filter(raw.str.contains(" [IV]$")).with_columns(raw=numbered(raw), **lesser)
    found = pl.concat([bare, inverted.with_columns(raw=turned(inverted["raw"])), lettered]).drop_nulls("raw")
    return found.with_columns(text=spelt(found["raw"]))
