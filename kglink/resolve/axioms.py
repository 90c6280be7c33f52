"""What the inputs' own OWL statements settle: which things are the same, and which are different."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kglink.core.constraints import Barriers
from kglink.core.graph import Graph, positions
from kglink.core.pairs import Pairs
from kglink.core.text.normalize import fold
from kglink.core.vocabulary import (
    DIFFERENT_FROM,
    EQUIVALENT_CLASS,
    EQUIVALENT_PROPERTY,
    OWL,
    RDF,
    RDFS,
    SKOS,
    TRANSITIVE,
    TYPE,
)
from kglink.prepare.describe import nodes
from kglink.prepare.describe.placeholders import COMMON_FILLERS
from kglink.prepare.schema.closures import equivalents, with_narrower
from kglink.resolve.partition import components

Graphs = Sequence[Graph]


def _named(graph: Graph, edges: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({end: graph.nodes.gather(edges[end]) for end in edges.columns})


def statements(graphs: Graphs, *predicates: str) -> pl.DataFrame:
    """The `subject` and `object` IRIs of the graphs' statements with these predicates."""
    found = pl.concat(_named(graph, graph.edges(*predicates)) for graph in graphs)
    return found.filter(~pl.any_horizontal(pl.all().str.starts_with("_:"))).unique().sort(pl.all())


def list_members(graphs: Graphs, *predicates: str) -> pl.DataFrame:
    """`subject`, `list` (a number) and `object` for each member of the RDF lists that these predicates point to."""
    found, before = [pl.DataFrame(schema={"subject": pl.String, "object": pl.String, "list": pl.Int64})], 0
    for graph in (graph for graph in graphs if graph.predicates.is_in(predicates).any()):
        heads, size = graph.edges(*predicates), len(graph.nodes)
        rest = graph.edges(RDF + "rest").join(
            graph.edges(RDF + "first"), left_on="object", right_on="subject", how="semi"
        )
        lists = pl.lit(pl.Series(components(Pairs.of(rest["subject"], rest["object"]), size) + before))
        members = graph.edges(RDF + "first").select("object", list=lists.gather("subject"))
        rows = heads.select("subject", list=lists.gather("object")).join(members, on="list")
        found.append(_named(graph, rows.drop("list")).with_columns(rows["list"].cast(pl.Int64)))
        before += size
    return pl.concat(found)


def stated_same(graphs: Graphs) -> pl.DataFrame:
    """The `subject` and `object` IRIs that any of the graphs says are the same."""
    return statements(graphs, *TRANSITIVE)


def stated_apart(graphs: Graphs) -> pl.DataFrame:
    """`source` and `target` names, either way round, of which one is stated to be broader, narrower or only related."""
    stated = statements(graphs, *(f"{SKOS}{relation}Match" for relation in ("broad", "narrow", "related")))
    return pl.concat(stated.select(source=a, target=b) for a, b in (("subject", "object"), ("object", "subject")))


def stated_links(graphs: Graphs, source: pl.Series, target: pl.Series) -> pl.DataFrame:
    """`source` and `target` names that statements join directly, or through other IRIs where that is unambiguous."""
    name, stated = pl.col("name"), stated_same(graphs)
    identities = equivalents(stated)
    left, right = (
        identities.filter(name.is_in(ours.implode()) & ~name.is_in(theirs.implode()))
        .filter(pl.len().over("group") == 1)
        .rename({"name": column})
        for column, ours, theirs in (("source", source, target), ("target", target, source))
    )
    both_ways = (stated.select(source=a, target=b) for a, b in (("subject", "object"), ("object", "subject")))
    return pl.concat([left.join(right, on="group").drop("group"), *both_ways, _keyed_links(graphs)])


def stated_duplicates(graph: Graph) -> pl.DataFrame:
    """`source` and `target` names within one graph that a statement or a key makes the same."""
    return pl.concat([stated_same([graph]).select(source="subject", target="object"), _keyed_links([graph])])


def _keyed_links(graphs: Graphs) -> pl.DataFrame:
    """Entities with the same inverse-functional value or owl:hasKey values.

    Between two graphs, no third entity may have them too. Within one, each entity is paired with the first that does.
    """
    single = (graph.nodes.filter(nodes.members(graph, [OWL + "InverseFunctionalProperty"])) for graph in graphs)
    keys: list[tuple[str | None, list[str]]] = [(None, [name]) for names in single for name in names]
    keys += list_members(graphs, OWL + "hasKey").group_by("subject", "list").agg("object").drop("list").rows()
    found = [pl.DataFrame(schema={"source": pl.String, "target": pl.String})]
    if not keys:
        return found[0]
    types, twins = statements(graphs, TYPE), statements(graphs, EQUIVALENT_PROPERTY)
    used = [*(name for _, names in keys for name in names), *twins["subject"], *twins["object"]]
    facts = [graph.statements().filter(pl.col("predicate").is_in(used)) for graph in graphs]
    facts = [
        rows.filter(~rows["object"].str.starts_with("_:") & ~fold(rows["object"]).is_in(["", *COMMON_FILLERS]))
        for rows in facts
    ]
    for owner, properties in keys:
        sides = []
        for side, known in zip(("source", "target"), facts, strict=False):
            rows = known.select("subject").unique()
            if owner:
                classes = _subclasses(graphs, pl.DataFrame({"class": [owner]}))
                rows = rows.join(types.join(classes, left_on="object", right_on="class"), on="subject", how="semi")
            for name in properties:
                spellings = [name, *twins.filter(subject=name)["object"], *twins.filter(object=name)["subject"]]
                values = known.filter(pl.col("predicate").is_in(spellings)).select(
                    "subject", pl.col("object").alias(name)
                )
                rows = rows.join(values.unique(), on="subject")
            sides.append(rows.rename({"subject": side}))
        if len(sides) == 1:
            found.append(sides[0].select("source", target=pl.col("source").min().over(properties)))
        else:
            ours, theirs = (rows.filter(pl.len().over(properties) == 1) for rows in sides)
            found.append(ours.join(theirs, on=properties).select("source", "target"))
    return pl.concat(found)


def _subclasses(graphs: Graphs, classes: pl.DataFrame) -> pl.DataFrame:
    """`classes`, with each row repeated for every subclass of its `class`."""
    equal = statements(graphs, EQUIVALENT_CLASS)
    below = pl.concat(
        [statements(graphs, RDFS + "subClassOf"), equal, equal.select(subject="object", object="subject")]
    )
    return with_narrower(classes, "class", below)


def _listed_by(graphs: Graphs, pair: str, *lists: str) -> pl.DataFrame:
    """The `name`s in each `rule`, whether that is stated of a pair or of a list."""
    pairs = statements(graphs, pair).with_columns(rule=-1 - pl.int_range(pl.len()))
    listed = list_members(graphs, *lists).select(rule="list", name="object")
    return pl.concat([pairs.select("rule", name="subject"), pairs.select("rule", name="object"), listed])


def disjointness(graphs: Graphs) -> pl.DataFrame:
    """`rule`, the class that is one `side` of it, and each `class` at or below that one."""
    disjoint = _listed_by(graphs, OWL + "disjointWith", OWL + "members")
    classes = disjoint.select("rule", pl.col("name").alias("class"), side="name")
    return _subclasses(graphs, classes) if len(classes) else classes


def barriers(graphs: Graphs, source: pl.Series, target: pl.Series) -> Barriers:
    """owl:differentFrom, owl:AllDifferent, owl:disjointWith and owl:AllDisjointClasses, for entities by these names."""
    different = _listed_by(graphs, DIFFERENT_FROM, OWL + "members", OWL + "distinctMembers").with_columns(side="name")
    classes = disjointness(graphs)
    if different.is_empty() and classes.is_empty():
        return Barriers()
    # Groups are named like their class, or like the first of the names of one thing.
    same = equivalents(stated_same(graphs)).with_columns(group="=" + pl.col("group"))
    different = different.join(same, on="name", how="left").with_columns(
        pl.col("group").fill_null("=" + pl.col("name"))
    )
    rules = pl.concat(
        [
            different.select("group", pl.col("rule") * 2, "side"),
            classes.select(pl.col("class").alias("group"), pl.col("rule") * 2 + 1, "side"),
        ]
    ).unique()
    types = statements(graphs, TYPE).select(name="subject", group="object")
    named = pl.concat([different.select("name", "group"), same, types]).unique()
    groups = rules["group"].unique().sort()
    members = pl.concat(
        named.select((positions("name", names) + before).alias("entity"), positions("group", groups))
        for names, before in ((source, 0), (target, len(source)))
    )
    rules = rules.select(positions("group", groups), "rule", pl.col("side").rank("dense"))
    found = Barriers(members.drop_nulls().cast(pl.Int64), rules.cast(pl.Int64), len(source))
    # An entity that the data itself puts into two disjoint classes shows that the rule is not kept there.
    entities = found.members["entity"].unique().to_numpy()
    inconsistent = pl.col("entity").is_in(pl.Series(entities[found.separate(entities, entities)]).implode())
    is_class = ~pl.lit(groups.str.starts_with("=")).gather(pl.col("group"))
    return replace(found, members=found.members.filter(~(inconsistent & is_class)))
