"""The formats that kglink reads, and the names and extensions that stand for them."""

from pkgutil import resolve_name
from typing import Any

from kglink.core.errors import InputError

# Each with its reader, as `module:function` within this package. `read_rdf` and `read_cells` show what one takes.
RDF_FORMATS = {
    **dict.fromkeys(("ttl", "nt", "nq", "trig", "n3", "rdf", "owl", "jsonld", "jskos"), "rdf:oxigraph_statements"),
    "trix": "rdf:trix_statements",
    "obo": "obo:obo_statements",
    "obographs": "obo:obo_graph_statements",
}
TABLE_FORMATS = {
    **dict.fromkeys(("csv", "tsv"), "cells:text_cells"),
    "parquet": "cells:parquet_cells",
    **dict.fromkeys(("xlsx", "xlsb", "xls", "ods"), "cells:workbook_cells"),
    **dict.fromkeys(("json", "records"), "records:record_cells"),  # "json" holds only until its content tells more
    "geojson": "records:feature_cells",
    "sparql": "records:solution_cells",
}
FORMATS = RDF_FORMATS | TABLE_FORMATS
JSON_FORMATS = ("json", "jsonld", "jskos", "obographs", "records", "geojson")

_ALIASES = {
    "turtle": "ttl",
    "ntriples": "nt",
    "nquads": "nq",
    "rdfxml": "rdf",
    "rdfs": "rdf",
    "xml": "rdf",
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "json"),
    **dict.fromkeys(("geojsonl", "geojsons"), "geojson"),
    **dict.fromkeys(("srj", "srx"), "sparql"),
    "tab": "tsv",
    "txt": "tsv",
    "xlsm": "xlsx",
}
_TO_CONVERT = {
    **dict.fromkeys(("tar", "tgz"), "is a tar archive. Unpack it and give the folder."),
    "numbers": "is a kind of workbook that is not read. Save it as .xlsx.",
}
_WRAPPERS = ("gz", "bz2", "xz", "zst", "zstd", "zip")
_NO_EXTENSIONS = ("sparql", "records")  # a file with this ending is a query, and a URL an endpoint
_AMBIGUOUS = ("xml", "json", "txt")  # among the parts of a dump, these are more often notes and catalogues


def reader(format: str) -> Any:
    return resolve_name(f"{__package__}.{FORMATS[format]}")


def format_of(file_name: str) -> str | None:
    """The format that a file's extension names, under any compression."""
    extension = _extension(file_name)
    format = _ALIASES.get(extension, extension)
    return format if format in FORMATS and extension not in _NO_EXTENSIONS else None


def named_format(name: str) -> str:
    """The format that the user named, as `ttl`, `Turtle`, `N-Triples` or `nt.gz`."""
    plain = name.lower().replace("-", "").replace("/", "")
    if format := plain if plain in FORMATS else format_of(plain):
        return format
    raise InputError(f"Unknown input format '{name}'. Try one of: {', '.join(FORMATS)}.")


def check_readable(file_name: str) -> None:
    if problem := _TO_CONVERT.get(_extension(file_name) if "." in file_name else ""):
        raise InputError(f"{file_name} {problem}")


def is_surely_data(file_name: str) -> bool:
    return format_of(file_name) is not None and _extension(file_name) not in _AMBIGUOUS


def _extension(file_name: str) -> str:
    return next((part for part in reversed(file_name.lower().split(".")) if part not in _WRAPPERS), "")
