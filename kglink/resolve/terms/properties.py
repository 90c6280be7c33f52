"""Which properties of two ontologies are the same, by their names, domains and ranges."""

from dataclasses import replace

import polars as pl

from kglink.core.graph import Graph, positions
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.text.normalize import fold, local_names, split_words
from kglink.core.vocabulary import OWL, RDF, RDFS, XSD
from kglink.prepare.describe import nodes
from kglink.prepare.schema.headers import in_plain_words
from kglink.resolve.axioms import list_members, statements
from kglink.resolve.terms.vocabulary import ENDS, Vocabularies, Vocabulary, as_frame, as_pairs, clear_winners, flagged

# How well two domains, or two ranges, fit. Classes that are known and unrelated get 0.
SAME, KINDRED, UNSTATED = 3, 2, 1

_FILLERS = r"\b(?:an?|the|has|have|is|was|been)\b"
_PREPOSITIONS = ["of", "by", "for", "to", "in"]
_ENDINGS = r"\b(\w{3,}?)(?:ing|ed|er|es|s|e)\b"
_DATATYPES = {"number": "(?i)int|long|short|decimal|double|float", "date": "^date|^gYear", "text": "(?i)string|literal"}


def same_properties(both: Vocabularies, graphs: tuple[Graph, Graph]) -> Pairs:
    """Names may differ in prepositions and in words of the domain or range, if one of those is the same class.

    Where nothing is stated to compare, they must be equal. The inverses of two such properties are the same too.
    """
    if not all(side.records.is_property.any() for side in both.sides):
        return NO_PAIRS
    given = both.constraints.links
    given = given[both.sides[0].records.is_property[given.source] & both.sides[1].records.is_property[given.target]]
    both = replace(both, links=Pairs.union(both.links, given))
    ours, theirs = map(_described, both.sides, graphs)
    ours, theirs = ours.rename({"entity": "source"}), theirs.rename({"entity": "target"})
    terms = (
        side.select(end, term=pl.concat_list("words", "name")) for side, end in ((ours, "source"), (theirs, "target"))
    )
    left, right = (side.explode("term", empty_as_null=False) for side in terms)
    pairs = (
        left.filter(pl.col("term") != "")
        .join(right, "term")
        .select(ENDS)
        .unique()
        .join(ours, "source")
        .join(theirs, "target")
    )

    implied = pl.concat_list("implied", "implied_right")
    rests = [pl.col(words).list.set_difference(implied).list.sort() for words in ("words", "words_right")]
    is_equal = pl.col("name") == pl.col("name_right")
    pairs = pairs.filter(is_equal | (rests[0] == rests[1]), pl.col("kind") * pl.col("kind_right") >= 0)
    pairs = pairs.with_columns(_fit(both, pairs, "domain"), _fit(both, pairs, "range"))
    worse, better = pl.min_horizontal("domain", "range"), pl.max_horizontal("domain", "range")
    # Half of all properties have a text as their range, so there it is the domain that must be the same.
    is_anchored = (pl.col("domain") == SAME) | (better == SAME) & (pl.col("kind") > 0)
    is_verbatim = pl.col("verbatim") == pl.col("verbatim_right")
    pairs = pairs.filter(is_anchored & (worse >= KINDRED) | is_verbatim & (worse == UNSTATED))
    merit = pl.col("domain") + pl.col("range") + 2 * is_equal + is_verbatim
    found = clear_winners(_open(both, pairs).group_by(ENDS).agg(merit=merit.max())).select(ENDS)

    inverses = pl.concat([found, as_frame(given)])
    for side, graph, end in zip(both.sides, graphs, ENDS, strict=True):
        one_way = _by_id(statements([graph], OWL + "inverseOf"), side)
        turned = pl.concat([one_way, one_way.select(subject="object", object="subject")]).drop_nulls()
        inverses = inverses.join(turned, left_on=end, right_on="subject").with_columns(pl.col("object").alias(end))
        inverses = inverses.filter(flagged(end, side.records.is_property)).select(ENDS)
    ranked = pl.concat([found.with_columns(merit=1), _open(both, inverses).with_columns(merit=0)])
    return as_pairs(clear_winners(ranked.unique(ENDS, keep="first")))


def _open(both: Vocabularies, pairs: pl.DataFrame) -> pl.DataFrame:
    """A property that both ontologies declare needs no link."""
    shared, (ours, theirs) = both.constraints.shared_iris, (side.records.is_property for side in both.sides)
    shared = shared[ours[shared.source] & theirs[shared.target]]
    pairs = pairs.filter(~pl.col("source").is_in(shared.source), ~pl.col("target").is_in(shared.target))
    return both.allowed(both.unlinked(pairs))


def _described(side: Vocabulary, graph: Graph) -> pl.DataFrame:
    """For each property: its name, its `kind` (1 for objects, -1 for values), its `domain` and `range` as IRIs."""
    entities = side.records.entities.with_columns(entity=pl.int_range(pl.len()))
    own = entities.filter("is_property").select("entity", "node", "label")
    kinds = (graph.nodes.filter(nodes.members(graph, [OWL + kind])) for kind in ("ObjectProperty", "DatatypeProperty"))
    objects, values = (pl.col("node").is_in(names.implode()).cast(pl.Int8) for names in kinds)
    plain = fold(split_words(own["label"])).str.replace_all(_FILLERS, "")
    words = _stems(plain)
    own = own.with_columns(kind=objects - values, verbatim=plain.str.replace_all(" ", ""), words=words)
    unions = list_members([graph], OWL + "unionOf").select(object="subject", member="object")
    for part in ("domain", "range"):
        edges = graph.edges(RDFS + part).select(
            pl.lit(graph.nodes).gather(end).alias(end) for end in ("subject", "object")
        )
        classes = edges.join(unions, "object", "left").select(node="subject", iri=pl.coalesce("member", "object"))
        classes = classes.filter(~pl.col("iri").is_in([OWL + "Thing", RDFS + "Resource"]))
        own = own.join(classes.group_by("node").agg(pl.col("iri").alias(part)), "node", "left")
    classes = own.select("entity", node=pl.concat_list(pl.col("domain", "range").fill_null([])))
    classes = classes.explode("node", empty_as_null=False).join(entities.select("node", "label"), "node", "left")
    labels = split_words(classes["label"].fill_null(local_names(classes["node"])))
    implied = classes.with_columns(implied=_stems(fold(labels))).explode("implied", empty_as_null=False)
    own = own.join(implied.group_by("entity").agg("implied"), "entity", "left")
    return own.with_columns(pl.col("implied").fill_null([]), name=pl.col("words").list.join(""))


def _stems(texts: pl.Series) -> pl.Series:
    texts = texts.replace({text: " ".join(in_plain_words(text.split())) for text in texts.unique()})
    words = texts.str.replace_all(_ENDINGS, "$1").str.extract_all(r"\w+")
    return words.list.filter(~pl.element().is_in(_PREPOSITIONS))


def _fit(both: Vocabularies, pairs: pl.DataFrame, part: str) -> pl.Series:
    """How well the domains, or the ranges, of each pair fit."""
    ends = pairs.select(ours=part, theirs=f"{part}_right").with_row_index()
    is_unstated = ends["ours"].is_null() | ends["theirs"].is_null()
    ends = ends.explode("ours", empty_as_null=False).explode("theirs", empty_as_null=False).drop_nulls()
    ends = ends.with_columns(
        positions(column, side.records.entities["node"]).cast(pl.Int64).alias(end)
        for column, side, end in zip(("ours", "theirs"), both.sides, ENDS, strict=True)
    )
    same = pl.concat([ends.join(both.linked, ENDS, "semi"), ends.filter(_datatype("ours") == _datatype("theirs"))])
    kindred = ends.select("index", *ENDS).drop_nulls()
    for side, end in zip(both.sides, ENDS, strict=True):
        above = side.above(kindred, end).with_columns(pl.col("ancestor").alias(end))
        kindred = pl.concat([kindred, above.select(kindred.columns)])
    index, kindred = pl.int_range(pl.len(), dtype=pl.UInt32), kindred.join(both.linked, ENDS, "semi")
    fit = pl.when(index.is_in(same["index"].implode())).then(SAME).when(index.is_in(kindred["index"].implode()))
    return pairs.select(fit.then(KINDRED).when(is_unstated).then(UNSTATED).otherwise(0).alias(part)).to_series()


def _datatype(column: str) -> pl.Expr:
    """The family of a datatype. Any other IRI stays as it is."""
    name = pl.col(column).str.extract(f"^(?:{XSD}|{RDF}|{RDFS})(.*)")
    return pl.coalesce(
        *(pl.when(name.str.contains(names)).then(pl.lit(own)) for own, names in _DATATYPES.items()), column
    )


def _by_id(edges: pl.DataFrame, side: Vocabulary) -> pl.DataFrame:
    return edges.select(positions(end, side.records.entities["node"]).cast(pl.Int64) for end in edges.columns)
