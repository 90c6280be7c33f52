"""The properties that the user names: as a column, a local name, an IRI, or a path of those such as `address/city`."""

import re
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.errors import InputError
from kglink.core.frames import renumbered
from kglink.core.graph import Graph, positions
from kglink.core.prefixes import class_iris
from kglink.core.records import PATH_STEP
from kglink.core.rules import Path
from kglink.core.settings import ReadOptions
from kglink.core.text.normalize import local_names
from kglink.core.vocabulary import STRING, terms_with_role
from kglink.prepare.describe import nodes
from kglink.prepare.describe.cidoc import with_plain_crm
from kglink.prepare.describe.paths import is_among
from kglink.prepare.describe.wikibase import with_direct_claims

CHOICES = {"entity_class", "name", "ignore", "language"}  # the `ReadOptions` on which the Records of a graph depend
_LISTED = 12


def with_choices(graph: Graph, options: ReadOptions) -> ReadOptions:
    """What an index was made with holds unless the `options` say otherwise. What it ignores stays ignored."""
    if not graph.choices:
        return options
    kept = {name: value for name, value in graph.choices.items() if name in CHOICES and not getattr(options, name)}
    ignored = tuple(dict.fromkeys((*graph.choices.get("ignore", ()), *options.ignore)))
    return options.model_copy(update=kept | {"ignore": ignored})


def _steps(graph: Graph, given: str, flag: str) -> Path:
    """For each step of the path, the predicates that it may stand for."""
    known = graph.predicates.unique().sort()
    short = known if graph.is_table else local_names(known)

    def meant(name: str) -> list[str]:
        whole = [name] if graph.is_table else class_iris(name, graph.prefixes)
        return known.filter(known.is_in(whole) | (short == name)).to_list()

    if whole := meant(given):
        return [whole]
    is_one_step = graph.is_table or "://" in re.sub("<[^>]*>", "", given)
    names = [given] if is_one_step else re.findall(r"<[^>]*>|[^/]+", given) or [given]
    for name in names:
        if not meant(name):
            listed = get_close_matches(name, short.to_list()) or short.unique().sort().head(_LISTED).to_list()
            what = "column with values" if graph.is_table else "property"
            raise InputError(f"{graph.name} has no {what} named '{name}' ({flag}). Try: {', '.join(listed)}.")
    return [meant(name) for name in names]


def stated_values(
    graph: Graph, entities: pl.DataFrame, given: str, flag: str, id_column: str | None = None
) -> tuple[Path, pl.DataFrame]:
    """A property's path, and its values as the input states them of the linkable `entities`, ignored or not.

    The id column, or `id` where no property has that name, gives the entity's own id or IRI by a path of no steps.
    """
    graph = with_direct_claims(graph)
    is_own = given in ("id", id_column) and given not in (
        graph.predicates if graph.is_table else local_names(graph.predicates)
    )
    path = [] if is_own else _steps(graph, given, flag)
    found = followed(graph, entities["node"], path).filter(pl.lit(entities["linkable"]).gather("entity"))
    if found.is_empty():
        advice = "If another node has it, give the path to it, such as address/city."
        raise InputError(f"No entity to link in {graph.name} has a value for '{given}' ({flag}). {advice}")
    return path, found


def followed(graph: Graph, starts: pl.Series, path: Path) -> pl.DataFrame:
    """`entity`, a position among the `starts`, and each literal that the path leads to. A node gives its IRI."""
    ends = starts.to_frame("node").with_row_index("entity").select("entity", subject=positions("node", graph.nodes))
    literals = pl.DataFrame(schema={"entity": pl.UInt32, "literal": pl.UInt32})
    for step in path:
        literals = ends.join(nodes.values(graph, *step), on="subject")
        ends = ends.join(graph.edges(*step), on="subject").select("entity", subject="object").unique()
    ends = ends.filter(~pl.lit(graph.is_blank).gather("subject"))
    iris = ends.select(
        "entity", text=pl.lit(graph.nodes).gather("subject"), datatype=pl.lit(STRING), language=pl.lit("")
    )
    return pl.concat([literals.select("entity").hstack(graph.literals[literals["literal"]]), iris]).sort(pl.all())


def name_nodes(graph: Graph, wanted: tuple[str, ...], flag: str) -> Flags:
    """The nodes within the paths to a name. They only serve to hold it."""
    inner = [step for given in wanted for step in _steps(graph, given, flag)[:-1]]
    return nodes.flags(graph, *(graph.edges(*step)["object"] for step in inner))


def name_properties(graph: Graph, paths: pl.Series, stated: pl.Series, wanted: tuple[str, ...], flag: str) -> list[int]:
    """The ids of the properties that the user calls the name. `stated` are those that have values."""
    found = []
    for given in wanted:
        own = sorted(set(_matching(graph, paths, given, flag, anywhere=False)) & set(stated))
        depth = len(_steps(graph, given, flag))
        exact = [number for number in own if paths[number].count(PATH_STEP) < depth]
        texts = [number for number in own if paths[number].rpartition(PATH_STEP)[2] in terms_with_role("Text")]
        if not (best := exact or texts or (own if len(own) == 1 else [])):
            raise InputError(
                f"'{given}' gives no text of its own in {graph.name} ({flag}). "
                f"If it leads to another node, give the path to the text there, such as {given}/label."
            )
        found += best
    return found


def ignored_properties(graph: Graph, paths: pl.Series, wanted: tuple[str, ...], flag: str) -> list[int]:
    found = [_matching(graph, paths, given, flag, anywhere=True) for given in wanted]
    for given, ids in zip(wanted, found, strict=True):
        if not ids:
            raise InputError(f"No entity of {graph.name} has the path '{given}' ({flag}). Try its first step alone.")
    return [number for ids in found for number in ids]


def without_ignored(graph: Graph, options: ReadOptions) -> Graph:
    """For the stages that read triples, not Records. What helper nodes say goes with the path that led to them."""
    options = with_choices(graph, options)
    if not options.ignore:
        return graph
    plain, whole = with_plain_crm(with_direct_claims(graph)), graph
    for given in options.ignore:
        *way, last = _steps(plain, given, f"--{options.side}-ignore")
        is_start = np.ones(len(graph.nodes), bool)
        for step in way:
            is_start = nodes.flags(graph, whole.edges(*step).filter(is_among("subject", is_start))["object"])
        is_last = pl.lit(graph.predicates.is_in(last)).gather("predicate")
        graph = _without(graph, is_among("subject", is_start) & is_last)
    was_owned, size = nodes.helpers(whole) & nodes.flags(whole, whole.relations["object"]), len(whole)
    while len(graph) < size:
        is_unreached, size = was_owned & ~nodes.flags(graph, graph.relations["object"]), len(graph)
        graph = _without(graph, is_among("subject", is_unreached))
    used = pl.concat([graph.relations["predicate"], graph.attributes["predicate"]])
    is_used = np.bincount(used, minlength=len(graph.predicates)) > 0
    relations, attributes = (renumbered(part, is_used, "predicate") for part in (graph.relations, graph.attributes))
    return replace(graph, predicates=graph.predicates.filter(is_used), relations=relations, attributes=attributes)


def _without(graph: Graph, triples: pl.Expr) -> Graph:
    return replace(graph, attributes=graph.attributes.filter(~triples), relations=graph.relations.filter(~triples))


def _matching(graph: Graph, paths: pl.Series, given: str, flag: str, *, anywhere: bool) -> list[int]:
    """The ids of the `paths` that begin with `given` or, with `anywhere`, that pass through it."""
    each = ("(?:" + "|".join(map(pl.escape_regex, step)) + ")" for step in _steps(graph, given, flag))
    start = f"(?:^|{PATH_STEP})\\^?" if anywhere else "^"
    return paths.str.contains(f"{start}{PATH_STEP.join(each)}(?:$|{PATH_STEP})").arg_true().to_list()
