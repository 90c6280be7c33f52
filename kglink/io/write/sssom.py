"""Links and decisions as SSSOM/TSV, version 1.0, in its canonical form."""

import hashlib
import json
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import polars as pl

from kglink.core.links import Links
from kglink.core.vocabulary import KGLINK, PREFIXES
from kglink.io.write.rdf import chosen_predicates, link_triples
from kglink.io.write.tables import TABLE_WRITERS
from kglink.progress import Progress

EXTENSION = ".sssom.tsv"

_BUILT_IN = {space: prefix for prefix, space in PREFIXES.items()}
_NO_LICENCE = "https://w3id.org/sssom/license/unspecified"
_IDS = {"subject": "subject_id", "predicate": "predicate_id", "object": "object_id"}
_COLUMNS = (  # in the standard's order
    *("subject_id", "subject_label", "predicate_id", "predicate_modifier", "object_id", "object_label"),
    *("mapping_justification", "author_label", "mapping_date", "confidence"),
)
# An IRI's namespace is the first of these that it starts with.
_NAMESPACES = (
    r"(.*;)'*[=+\-@]",  # a spreadsheet may start a formula here, so the semicolon goes where it can be escaped
    "(" + "|".join(map(re.escape, _BUILT_IN)).replace(r"\#", "#") + ")",
    r"(http://purl\.obolibrary\.org/obo/[A-Za-z]+_)",
    r"([^:]+://[^/?#]*/?(?:[A-Za-z][\w.-]*[/#]){0,2})",  # deeper or numbered folders may differ for every entity
    rf"({KGLINK}\w+:[0-9a-f]+:)",  # a table's rows
    r"(urn:[^:]+:(?:[a-z]+:)?)",
    r"([^:]+:)",
)


def is_sssom(path: Path) -> bool:
    return path.name.lower().endswith(EXTENSION)


def dump_links(links: Links, stream: BinaryIO) -> None:
    columns = {
        "mapping_justification": pl.lit("semapv:CompositeMatching"),
        "confidence": pl.col("probability").round(3),
    }
    _dump(links, links.table.with_columns(**columns).select(*columns), "links", stream)


def dump_decisions(decisions: Links, stream: BinaryIO) -> None:
    """The table also has `verdict`, which is same or different, `who` and `at`."""
    columns = {
        "predicate_modifier": pl.when(pl.col("verdict") == "different").then(pl.lit("Not")),
        "mapping_justification": pl.lit("semapv:ManualMappingCuration"),
        "author_label": pl.col("who"),
        "mapping_date": pl.col("at").str.head(len("YYYY-MM-DD")),
        "confidence": pl.lit(1),
    }
    _dump(decisions, decisions.table.with_columns(**columns).select(*columns), "decisions", stream)


def warn_of_fragile_ids(links: Links, path: Path, progress: Progress) -> None:
    """Escaping would name another resource, so such IRIs stay as they are."""
    triples = link_triples(links)
    if count := triples.filter(pl.any_horizontal(pl.all().str.contains(r"[^\x00-\x7F]"))).height:
        progress.note(f"{path} has {count:,} row(s) whose IRIs are not ASCII. The `sssom` package skips such rows.")


def _dump(links: Links, details: pl.DataFrame, kind: str, stream: BinaryIO) -> None:
    triples = link_triples(links)
    spaces = triples.select(pl.coalesce(pl.col(end).str.extract("^" + start) for start in _NAMESPACES) for end in _IDS)
    prefixes = _prefixes(sorted(set(pl.concat(spaces.get_columns()).unique()) - set(_BUILT_IN)))
    for end, column in _IDS.items():
        curies = spaces[end].replace(prefixes | _BUILT_IN) + ":" + triples[end].str.strip_prefix(spaces[end])
        details = details.with_columns(curies.alias(column))
    # Line breaks may be quoted, but readers take any line that starts with # for metadata.
    rows = details.with_columns(subject_label=links.table["source_label"], object_label=links.table["target_label"])
    rows = rows.with_columns(pl.col("^.*_label$").cast(pl.String).str.replace_all(r"\s+", " "))
    filled = [name for name in rows.columns if rows[name].count() or rows.is_empty()]
    rows = rows.select(name for name in _COLUMNS if name in filled).sort(pl.all())
    lines = [
        "curie_map:" if prefixes else "curie_map: {}",
        *(f"  {prefixes[space]}: {_yaml(space)}" for space in sorted(prefixes, key=prefixes.__getitem__)),
        f"mapping_set_id: {KGLINK}{kind}:{hashlib.sha256(rows.write_csv().encode()).hexdigest()[:16]}",
        f"license: {_NO_LICENCE}",
        "mapping_tool: kglink",
        f'mapping_tool_version: "{version("kglink")}"',
    ]
    if chosen := " ".join(f"<{predicate}>" for predicate in chosen_predicates(triples)):
        lines.append(f"comment: {_yaml(f'link predicate: {chosen}')}")
    stream.write("".join(f"#{line}\n" for line in lines).encode())
    stream.flush()
    TABLE_WRITERS[".tsv"](rows, stream)


def _prefixes(spaces: list[str]) -> dict[str, str]:
    """A word of each namespace, and a number: a bare word might be a prefix that readers know otherwise."""
    taken: Counter[str] = Counter()
    prefixes = {}
    for space in spaces:
        word = re.findall(r"[A-Za-z]+", re.sub(r"(\.[a-z]+/?|:[0-9a-f]{12}:)$", "", space))[-1]
        taken[word] += 1
        prefixes[space] = f"{word}{taken[word]}"
    return prefixes


def _yaml(text: str) -> str:
    is_plain = text.isascii() and not re.search(":$|: |;", text)
    return text if is_plain else json.dumps(text, ensure_ascii=False).replace(";", r"\x3B")
