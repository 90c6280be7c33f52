"""What the inputs' own OWL statements settle: which things are the same, and which are different."""

import polars as pl
from scipy.sparse.csgraph import connected_components

from kglink.model.arrays import incidence
from kglink.model.graph import Graph, positions
from kglink.model.known import Barriers
from kglink.model.records import Records
from kglink.vocabulary import DIFFERENT_FROM, EQUIVALENT_CLASS, OWL, RDF, RDFS, SAME_AS, TYPE

Graphs = tuple[Graph, Graph]


def _named(graph: Graph, edges: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({end: graph.nodes.gather(edges[end]) for end in edges.columns})


def _stated(graphs: Graphs, *predicates: str) -> pl.DataFrame:
    """The `subject` and `object` IRIs of either graph's statements with these predicates."""
    found = pl.concat(_named(graph, graph.edges(*predicates)) for graph in graphs)
    return found.filter(~pl.any_horizontal(pl.all().str.starts_with("_:"))).unique().sort(pl.all())


def _listed(graphs: Graphs, *predicates: str) -> pl.DataFrame:
    """`subject`, `list` (a number) and `object` for each member of the RDF lists that these predicates point to."""
    found, before = [], 0
    for graph in graphs:
        heads, size = graph.edges(*predicates), len(graph.nodes)
        rest = graph.edges(RDF + "rest").join(
            graph.edges(RDF + "first"), left_on="object", right_on="subject", how="semi"
        )
        lists = pl.lit(
            pl.Series(
                connected_components(incidence(rest["subject"], rest["object"], (size, size)), directed=False)[1]
                + before
            )
        )
        members = graph.edges(RDF + "first").select("object", list=lists.gather("subject"))
        rows = heads.select("subject", list=lists.gather("object")).join(members, on="list")
        found.append(_named(graph, rows.drop("list")).with_columns(rows["list"].cast(pl.Int64)))
        before += size
    return pl.concat(found)


def _identities(graphs: Graphs) -> pl.DataFrame:
    """`name` and `group`, where the names of a group are stated to be the same, directly or through a chain."""
    stated = _stated(graphs, SAME_AS, EQUIVALENT_CLASS)
    names = pl.concat([stated["subject"], stated["object"]]).unique().sort()
    ends = stated.select(positions("subject", names), positions("object", names))
    _, group = connected_components(
        incidence(ends["subject"], ends["object"], (len(names), len(names))), directed=False
    )
    return pl.DataFrame({"name": names, "group": group})


def stated_links(graphs: Graphs, source: pl.Series, target: pl.Series) -> pl.DataFrame:
    """`source` and `target` names that statements join directly, or through other IRIs where that is unambiguous."""
    name, identities = pl.col("name"), _identities(graphs)
    left, right = (
        identities.filter(name.is_in(ours.implode()) & ~name.is_in(theirs.implode()))
        .filter(pl.len().over("group") == 1)
        .rename({"name": column})
        for column, ours, theirs in (("source", source, target), ("target", target, source))
    )
    stated = _stated(graphs, SAME_AS, EQUIVALENT_CLASS)
    both_ways = (stated.select(source=a, target=b) for a, b in (("subject", "object"), ("object", "subject")))
    return pl.concat([left.join(right, on="group").drop("group"), *both_ways, _keyed_links(graphs)])


def _keyed_links(graphs: Graphs) -> pl.DataFrame:
    """Entities with the same inverse-functional value or owl:hasKey values, which no third entity has too."""
    types = _stated(graphs, TYPE)
    single = types.filter(object=OWL + "InverseFunctionalProperty")["subject"]
    keys: list[tuple[str | None, list[str]]] = [(None, [name]) for name in single]
    keys += _listed(graphs, OWL + "hasKey").group_by("subject", "list").agg("object").drop("list").rows()
    found = [pl.DataFrame(schema={"source": pl.String, "target": pl.String})]
    if not keys:
        return found[0]
    twins = _stated(graphs, OWL + "equivalentProperty")
    facts = [graph.statements().filter(~pl.col("object").str.contains(r"^(_:|\s*$)")) for graph in graphs]
    for owner, properties in keys:
        sides = []
        for side, statements in zip(("source", "target"), facts, strict=True):
            rows = statements.select("subject").unique()
            if owner:
                rows = rows.join(_members(graphs, pl.DataFrame({"class": [owner]})), on="subject", how="semi")
            for name in properties:
                spellings = [name, *twins.filter(subject=name)["object"], *twins.filter(object=name)["subject"]]
                values = statements.filter(pl.col("predicate").is_in(spellings)).select(
                    "subject", pl.col("object").alias(name)
                )
                rows = rows.join(values.unique(), on="subject")
            sides.append(rows.filter(pl.len().over(properties) == 1).rename({"subject": side}))
        found.append(sides[0].join(sides[1], on=properties).select("source", "target"))
    return pl.concat(found)


def _members(graphs: Graphs, classes: pl.DataFrame) -> pl.DataFrame:
    """`classes`, with its column `class` replaced by the `subject` of each member of it or of a subclass."""
    equal = _stated(graphs, EQUIVALENT_CLASS)
    below = pl.concat([_stated(graphs, RDFS + "subClassOf"), equal, equal.select(subject="object", object="subject")])
    known = 0
    while len(classes) > known:
        known = len(classes)
        children = classes.join(below, left_on="class", right_on="object").with_columns(
            pl.col("subject").alias("class")
        )
        classes = pl.concat([classes, children.select(classes.columns)]).unique()
    return classes.join(_stated(graphs, TYPE), left_on="class", right_on="object").drop("class").unique()


def barriers(graphs: Graphs, source: Records, target: Records) -> Barriers:
    """owl:differentFrom, owl:AllDifferent, owl:disjointWith and owl:AllDisjointClasses."""

    def rules(pair: str, *lists: str) -> pl.DataFrame:
        pairs = _stated(graphs, pair).with_columns(rule=-1 - pl.int_range(pl.len()))
        listed = _listed(graphs, *lists).select(rule="list", name="object")
        return pl.concat([pairs.select("rule", name="subject"), pairs.select("rule", name="object"), listed])

    different = rules(DIFFERENT_FROM, OWL + "members", OWL + "distinctMembers").with_columns(side="name")
    disjoint = rules(OWL + "disjointWith", OWL + "members")
    if different.is_empty() and disjoint.is_empty():
        return Barriers()
    identities = _identities(graphs)
    twins = different.join(identities, on="name").drop("name").join(identities, on="group").select(different.columns)
    typed = _members(graphs, disjoint.select("rule", pl.col("name").alias("class"), side="name"))
    parts = [
        pl.concat([different, twins]).with_columns(pl.col("rule") * 2),
        typed.select(pl.col("rule") * 2 + 1, name="subject", side="side"),
    ]
    named = pl.concat(parts).with_columns(pl.col("side").rank("dense"))
    members = pl.concat(
        named.select((positions("name", records.entities["node"]) + before).alias("entity"), "rule", "side")
        for records, before in ((source, 0), (target, len(source)))
    )
    # An entity that the data itself puts on two sides of a rule shows that the rule is not kept there.
    members = members.drop_nulls().unique().filter(pl.len().over("entity", "rule") == 1)
    return Barriers(members.cast(pl.Int64), len(source))
