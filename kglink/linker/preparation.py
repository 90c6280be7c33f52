"""Before the rounds: both inputs described, their properties aligned, and their values in the same spellings."""

from dataclasses import replace
from functools import partial

import polars as pl

from kglink.core.cache import cached
from kglink.core.errors import InputError
from kglink.core.execution import both, current, has_room
from kglink.core.graph import Graph
from kglink.core.guidance import Guidance
from kglink.core.records import BYTES_PER_FACT, PATH_STEP, Records
from kglink.core.settings import Settings, Side
from kglink.core.state import Correspondences
from kglink.index.index import ALIGNED, Alignment
from kglink.prepare.describe import describe, in_languages, labelled_like, languages, without_counters, without_ignored
from kglink.prepare.describe.identifiers import with_own_iris
from kglink.prepare.describe.name_guesses import better_guesses
from kglink.prepare.edited import MATCH, read_properties, read_transformations
from kglink.prepare.schema import PROPERTY_COLUMNS, align_properties
from kglink.prepare.transforms import NAMES, RULE_COLUMNS, mine_transformations
from kglink.prepare.transforms.records import Rewriter
from kglink.progress import SILENT, Progress


def described(
    graphs: tuple[Graph, Graph], settings: Settings, progress: Progress = SILENT, *, keep_counters: bool = False
) -> tuple[Records, Records]:
    progress.step("Describing the entities")
    source, target = both(
        partial(described_as, graphs[0], settings, "source"),
        partial(described_as, graphs[1], settings, "target"),
        at_once=has_room(BYTES_PER_FACT * max(map(len, graphs))),
    )
    ours, theirs = better_guesses(source, target)
    source = described_as(graphs[0], settings, "source", ours) if ours else source
    target = described_as(graphs[1], settings, "target", theirs) if theirs else target
    target = target if settings.language or "language" in graphs[1].choices else labelled_like(target, source)
    return paired(source, target, progress, keep_counters=keep_counters)


def paired(
    source: Records, target: Records, progress: Progress = SILENT, *, keep_counters: bool
) -> tuple[Records, Records]:
    """What each input is compared by depends a little on the other."""
    source, target = with_own_iris(source, target), with_own_iris(target, source)
    source, target = in_languages(source, languages(target)), in_languages(target, languages(source))
    if not keep_counters:
        source, target, counters = without_counters(source, target)
        if counters:
            progress.note(f"Ignored as row numbers: {', '.join(counters)}. To compare them, list them in --properties.")
    return source, target


def described_alone(graph: Graph, settings: Settings, progress: Progress = SILENT) -> Records:
    """For an input that is compared with itself, where a value that recurs may be just what is looked for."""
    records = describe(graph, settings.reading("source"), keep_recurring=True)
    if not records.size:
        raise InputError(f"{graph.name} has no entities to compare. Blank nodes do not count: give them IRIs.")
    # Against itself a row number would be vouched for by its own row, so each property moves to other rows.
    moved = records.values.with_columns(entity=(pl.col("entity") + pl.col("property")) % len(records))
    records, _, counters = without_counters(records, replace(records, values=moved, names=records.names.clear()))
    if counters:
        progress.note(f"Ignored as row numbers: {', '.join(counters)}.")
    return records


def described_as(graph: Graph, settings: Settings, side: Side, name_guess: str | None = None) -> Records:
    records = describe(graph, settings.reading(side), name_guess=name_guess)
    if not records.size:
        raise InputError(
            f"{graph.name} has nothing to link: it holds only blank nodes, properties or bare class names. "
            "Give the entities IRIs."
        )
    return records


def find_correspondences(
    graphs: tuple[Graph, Graph],
    records: Records,
    guidance: Guidance,
    progress: Progress,
    settings: Settings = Settings(),
    *,
    one_way: bool = False,
) -> Correspondences:
    """The user's tables of properties and of transformations take the place of those that would be found.

    The properties that name the source's `records` get no rules yet. Those are learnt from the links.
    """
    progress.step("Matching the properties")
    source, target = (without_ignored(graph, settings.reading_at(n)) for n, graph in enumerate(graphs))
    if guidance.properties is None:
        properties = current().run(partial(align_properties, min_probability=MATCH), source, target)
    else:
        properties = read_properties(guidance.properties, *graphs)
    progress.step("Mining transformations")
    if guidance.transforms is None:
        rules = mine_transformations(source, target, properties, mutual=True, apart_from=naming_predicates(records))
        rules = rules.filter(pl.col("support") > 1)  # or it would only vouch for the one pair that shows it
    else:
        rules = read_transformations(guidance.transforms, graphs[0])
    return Correspondences(properties, rules, guidance.properties is not None, one_way and guidance.transforms is None)


NOTHING_TO_ALIGN = Correspondences(PROPERTY_COLUMNS.to_frame(), RULE_COLUMNS.to_frame())  # within one input


def naming_predicates(records: Records) -> frozenset[str]:
    return frozenset(_last_steps(records)["name"].gather(records.name_roles["property"]))


def rewriter(records: Records, rules: pl.DataFrame) -> Rewriter:
    return Rewriter(_last_steps(records)["name"], rules)


@cached
def _respelled(records: Records, rules: pl.DataFrame) -> Records:
    return rewriter(records, rules)(records)


def _target_rules(found: Correspondences) -> pl.DataFrame:
    rules = found.transformations.clear() if found.is_one_way else found.transformations
    theirs = rules.join(found.properties, left_on="property", right_on="source").with_columns(property="target")
    return pl.concat([theirs.select(rules.columns), rules.filter(pl.col("property").fill_null(NAMES) == NAMES)])


def prepared(source: Records, target: Records, found: Correspondences) -> tuple[Records, Records, Alignment]:
    if source is target:
        return source, target, own_alignment(source)
    by_id = (
        found.properties.join(_last_steps(source), left_on="source", right_on="name")
        .join(_last_steps(target), left_on="target", right_on="name", suffix="_target")
        .select(*ALIGNED)
        .sort("probability", "property", "property_target", descending=[True, False, False])
    )
    source, target = (
        _respelled(records, rules.sort(pl.all())) if len(rules) else records
        for records, rules in ((source, found.transformations), (target, _target_rules(found)))
    )
    return source, target, Alignment(by_id, found.is_complete)


def own_alignment(records: Records) -> Alignment:
    """Each property corresponds to itself, and the most used come first."""
    return Alignment(records.property_uses.select("property", property_target="property", probability=1.0))


def _last_steps(records: Records) -> pl.DataFrame:
    """Each `property` id with the `name` of the predicate that ends its path."""
    return records.properties.str.split(PATH_STEP).list.last().to_frame("name").with_row_index("property")
