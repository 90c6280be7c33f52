"""Before the rounds: which properties correspond, and both inputs rewritten into the same spellings."""

from dataclasses import replace

import polars as pl

from kglink.model.graph import Graph
from kglink.model.known import ALIGNED, Alignment
from kglink.model.records import PATH_STEP, Records
from kglink.pipeline.known import Guidance
from kglink.pipeline.schema import MATCH, read_properties
from kglink.pipeline.transforms import read_transformations
from kglink.progress import Progress
from kglink.schema import align_properties
from kglink.transforms import apply_transformations, mine_transformations


def prepare(
    graphs: tuple[Graph, Graph], source: Records, target: Records, guidance: Guidance, progress: Progress
) -> tuple[Records, Records, Alignment]:
    """The user's tables of properties and of transformations take the place of those that would be found."""
    progress.step("Matching the properties")
    if guidance.properties is None:
        properties = align_properties(*graphs, min_probability=MATCH)
    else:
        properties = read_properties(guidance.properties, *graphs)
    progress.step("Mining transformations")
    if guidance.transforms is None:
        rules = mine_transformations(*graphs, properties)
    else:
        rules = read_transformations(guidance.transforms, graphs[0])
    theirs = rules.join(properties, left_on="property", right_on="source").with_columns(property="target")
    target_rules = pl.concat([theirs.select(rules.columns), rules.filter(pl.col("property").is_null())])
    alignment = Alignment(_by_id(properties, source, target), is_complete=guidance.properties is not None)
    return rewritten(source, rules), rewritten(target, target_rules), alignment


def _last_steps(records: Records) -> pl.DataFrame:
    """Each `property` id with the `name` of the predicate that ends its path."""
    return records.properties.str.split(PATH_STEP).list.last().to_frame("name").with_row_index("property")


def _by_id(properties: pl.DataFrame, source: Records, target: Records) -> pl.DataFrame:
    return (
        properties.join(_last_steps(source), left_on="source", right_on="name")
        .join(_last_steps(target), left_on="target", right_on="name", suffix="_target")
        .select(*ALIGNED)
        .sort("probability", "property", "property_target", descending=[True, False, False])
    )


def rewritten(records: Records, rules: pl.DataFrame) -> Records:
    """Text values, and the names among them, under the rules for their property. A rule with none is for all."""
    if rules.is_empty():
        return records
    text, names = pl.col("text"), _last_steps(records)["name"]
    general = rules.filter(pl.col("property").is_null())
    values = records.values.with_columns(
        group=pl.lit(names.zip_with(names.is_in(rules["property"].implode()), pl.Series([""]))).gather("property")
    ).with_columns(group=pl.when(pl.col("year").is_null()).then("group"), before=text)
    parts = [values.clear()]
    for (name,), rows in values.partition_by("group", as_dict=True).items():
        own = rules.clear() if name is None else pl.concat([general, rules.filter(property=name)])
        parts.append(rows.with_columns(apply_transformations(rows["text"], own)))
    values = pl.concat(parts)
    changes = values.filter(text != pl.col("before")).group_by("entity", "before").agg(after=text.min())
    named = records.names.join(
        changes, left_on=["entity", "text"], right_on=["entity", "before"], how="left", maintain_order="left"
    )
    unchanged = pl.lit(apply_transformations(named["text"], general))  # names from IRIs have no property
    columns = records.values.columns
    return replace(
        records,
        values=values.select(columns).unique().sort(columns),
        names=named.with_columns(text=pl.coalesce("after", unchanged)).drop("after"),
    )
