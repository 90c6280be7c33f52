"""Read OBO and OBO Graphs JSON into the statements that the same ontology has in OWL.

OBO is split here, since fastobo crashes on a comment line within a stanza and cannot give instances.
"""

import hashlib
import io
import re
from collections.abc import Iterator
from typing import Any

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import InputError
from kglink.core.vocabulary import OWL, PREFIXES, RDFS, TYPE, XSD
from kglink.io.read.files import File
from kglink.io.read.json_files import top_objects
from kglink.io.read.statements import from_quads

_OBO, _OBO_IN_OWL = "http://purl.obolibrary.org/obo/", "http://www.geneontology.org/formats/oboInOwl#"
_KINDS = {"Term": "Class", "Typedef": "ObjectProperty", "Instance": "NamedIndividual"}
_NODE_KINDS = {"CLASS": "Class", "PROPERTY": "ObjectProperty", "INDIVIDUAL": "NamedIndividual"}
_TEXTS = {
    **{"name": RDFS + "label", "comment": RDFS + "comment", "def": _OBO + "IAO_0000115"},
    **{"namespace": _OBO_IN_OWL + "hasOBONamespace", "alt_id": _OBO_IN_OWL + "hasAlternativeId"},
    **{"xref": _OBO_IN_OWL + "hasDbXref"},
    **{tag: _OBO_IN_OWL + tag for tag in ("consider", "created_by", "creation_date")},
}
_REFERENCES = {  # by OBO's tag, or the name of an edge in OBO Graphs
    **{"is_a": RDFS + "subClassOf", "subPropertyOf": RDFS + "subPropertyOf", "instance_of": TYPE, "type": TYPE},
    **{"equivalent_to": OWL + "equivalentClass", "disjoint_from": OWL + "disjointWith"},
    **{"inverse_of": OWL + "inverseOf", "inverseOf": OWL + "inverseOf", "domain": RDFS + "domain"},
    **{"range": RDFS + "range", "replaced_by": _OBO + "IAO_0100001", "subset": _OBO_IN_OWL + "inSubset"},
}
_BETWEEN_PROPERTIES = {
    "is_a": RDFS + "subPropertyOf",
    "equivalent_to": OWL + "equivalentProperty",
    "disjoint_from": OWL + "propertyDisjointWith",
}
_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")

# A value ends at a comment, which starts with !, or at qualifiers such as {source="x"}.
_CLAUSE = re.compile(r"([\w-]+):\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\S*)')
_TRAILER = re.compile(r"\s!(?:\s.*)?$|\s\{[\w:/#.-]+=.*")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}

Stanza = dict[str, list[str]]  # the values of each tag


def obo_statements(file: File, *_: object) -> pl.DataFrame:
    (_kind, header), *stanzas = _stanzas(file)
    file.prefixes.update((words[0], words[1]) for words in map(str.split, header.get("idspace", ())) if words[1:])
    ontology = _Ontology(file, "".join(header.get("ontology", ["ontology"])[:1]))
    for kind, stanza in stanzas:
        if kind == "Typedef":
            ontology.declare(stanza)
        if "default-namespace" in header:
            stanza.setdefault("namespace", header["default-namespace"])
    return from_quads((triple for stanza in stanzas for triple in ontology.of_stanza(*stanza)), file)


def obo_graph_statements(file: File, *_: object) -> pl.DataFrame:
    ontology = _Ontology(file, "ontology")
    try:
        graphs = [graph for document in top_objects(file.json) for graph in document["graphs"]]
        return from_quads((triple for graph in graphs for triple in ontology.of_graph(graph)), file)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file.name} is not valid OBO Graphs JSON ({error!r}). Export it again.") from None


def _stanzas(file: File) -> list[tuple[str, Stanza]]:
    """The header, and then each stanza with its kind."""
    stanzas: list[tuple[str, Stanza]] = [("", {})]
    try:
        for number, line in enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(file.stream.read()), "utf-8-sig")), 1):
            if clause := _CLAUSE.fullmatch(line):
                stanzas[-1][1].setdefault(clause[1], []).append(clause[2])
            elif line.startswith("[") and "]" in line:
                stanzas.append((line[1 : line.index("]")], {}))
            elif line and not line.startswith("!"):
                raise InputError(f"{file.name}, line {number}: expected 'tag: value'. Check that it is OBO, and whole.")
    except UnicodeError:
        raise InputError(f"{file.name} is not in UTF-8, as OBO must be. Save it as UTF-8.") from None
    if any(len(stanza.get("id", ())) != 1 for kind, stanza in stanzas if kind in _KINDS):
        raise InputError(f"A stanza of {file.name} has no id, or two. Check that the file is whole.")
    return [(kind, stanza) for kind, stanza in stanzas if kind in ("", *_KINDS)]


def _plain(value: str) -> str:
    return _unescaped(_TRAILER.sub("", value).strip())


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text)


class _Ontology:
    """Makes the triples of both formats."""

    def __init__(self, file: File, name: str) -> None:
        self._file = file
        self._own = f"{name if '://' in name else _OBO + name.removesuffix('.obo')}#"
        self._shorthands: dict[str, str] = {}
        self._annotations: set[str] = set()

    def declare(self, typedef: Stanza) -> None:
        """A relation such as part_of has its real id, BFO:0000050, as a cross-reference."""
        name = _plain(typedef["id"][0])
        references = [reference.split()[0] for reference in typedef.get("xref", ()) if ":" in reference]
        if ":" not in name and references:
            self._shorthands[name] = min(references, key=lambda reference: not reference.startswith(("BFO:", "RO:")))
        if "true" in map(_plain, typedef.get("is_metadata_tag", ())):
            self._annotations.add(name)

    def of_stanza(self, kind: str, stanza: Stanza) -> Iterator[ox.Triple]:
        name = _plain(stanza["id"][0])
        yield from self._declared(name, "AnnotationProperty" if name in self._annotations else _KINDS[kind])
        for tag, value in ((tag, value) for tag, values in stanza.items() for value in values):
            words = _plain(value).split()
            if tag == "def" or tag.endswith("synonym"):
                text, scope = self._quoted(name, value)
                scope = next((own for own in _SCOPES if own in (scope, tag.partition("_")[0].upper())), "RELATED")
                yield self._triple(name, _TEXTS.get(tag, f"{_OBO_IN_OWL}has{scope.title()}Synonym"), ox.Literal(text))
            elif tag in _TEXTS:
                yield self._triple(
                    name, _TEXTS[tag], ox.Literal(_plain(value.partition(' "')[0] if tag == "xref" else value))
                )
            elif tag == "is_obsolete" and words == ["true"]:
                yield self._triple(name, OWL + "deprecated", ox.Literal(True))
            elif tag == "property_value" and '"' in value.partition(" !")[0].partition(" {")[0]:
                text, datatype = self._quoted(name, value[value.index('"') :])
                datatype = datatype if datatype.startswith("xsd:") else XSD + "string"
                yield self._triple(name, words[0], ox.Literal(text, datatype=self._node(datatype)))
            elif tag in ("relationship", "intersection_of", "property_value") and len(words) == 2:
                is_direct = kind != "Term" or tag == "property_value" or words[0] in self._annotations
                yield from [self._triple(name, *words)] if is_direct else self._restriction(name, *words)
            elif tag in (*_REFERENCES, "intersection_of") and words:  # a term is a kind of each part of its definition
                predicate = _BETWEEN_PROPERTIES.get(tag) if kind == "Typedef" else None
                yield from self._reference(name, predicate or _REFERENCES.get(tag, _REFERENCES["is_a"]), words[0])

    def of_graph(self, graph: dict[str, Any]) -> Iterator[ox.Triple]:
        for node in graph.get("nodes") or ():
            yield from self._of_node(node["id"], node, node.get("meta") or {})
        classes = {node["id"] for node in graph.get("nodes") or () if node.get("type") == "CLASS"}
        edges = [(edge["sub"], edge["pred"], edge["obj"]) for edge in graph.get("edges") or ()]
        for definition in graph.get("logicalDefinitionAxioms") or ():
            parts = [(part["propertyId"], part["fillerId"]) for part in definition.get("restrictions") or () if part]
            parts += [("is_a", genus) for genus in definition.get("genusIds") or ()]
            edges += [(definition["definedClassId"], *part) for part in parts]
        for first, *others in (group["nodeIds"] for group in graph.get("equivalentNodesSets") or ()):
            edges += [(first, "equivalent_to", other) for other in others]
        for axiom in graph.get("domainRangeAxioms") or ():
            ends = [(end, name) for end in ("domain", "range") for name in axiom.get(f"{end}ClassIds") or ()]
            edges += [(axiom["predicateId"], *end) for end in ends]
        for subject, predicate, target in edges:
            if predicate in _REFERENCES or subject not in classes:
                yield self._triple(subject, _REFERENCES.get(predicate, predicate), target)
            else:
                yield from self._restriction(subject, predicate, target)

    def _of_node(self, name: str, node: dict[str, Any], meta: dict[str, Any]) -> Iterator[ox.Triple]:
        if node.get("type") in _NODE_KINDS:
            yield from self._declared(name, _NODE_KINDS[node["type"]])
        texts = [(_TEXTS["name"], node.get("lbl")), (_TEXTS["def"], (meta.get("definition") or {}).get("val"))]
        texts += [(_TEXTS["comment"], comment) for comment in meta.get("comments") or ()]
        texts += [(_TEXTS["xref"], reference["val"]) for reference in meta.get("xrefs") or ()]
        texts += [(_OBO_IN_OWL + own["pred"].rpartition("#")[2], own["val"]) for own in meta.get("synonyms") or ()]
        texts += [(OWL + "deprecated", meta.get("deprecated"))]
        for value in meta.get("basicPropertyValues") or ():
            if value["val"].startswith(_OBO) and " " not in value["val"]:  # the format does not mark IRIs
                yield self._triple(name, value["pred"], value["val"])
            else:
                texts.append((value["pred"], value["val"]))
        yield from (self._triple(name, predicate, ox.Literal(text)) for predicate, text in texts if text)
        for subset in meta.get("subsets") or ():
            yield from self._reference(name, _REFERENCES["subset"], subset)

    def _declared(self, name: str, kind: str) -> Iterator[ox.Triple]:
        yield self._triple(name, TYPE, OWL + kind)
        if "://" not in (short := re.sub(rf"^{_OBO}([A-Za-z]\w*)_(\w+)$", r"\1:\2", name)):
            yield self._triple(name, _OBO_IN_OWL + "id", ox.Literal(short))

    def _reference(self, name: str, predicate: str, target: str) -> Iterator[ox.Triple]:
        yield self._triple(name, predicate, target)
        if predicate == _REFERENCES["subset"]:  # so that it is taken for no term
            yield self._triple(target, TYPE, OWL + "AnnotationProperty")

    def _restriction(self, name: str, relation: str, target: str) -> Iterator[ox.Triple]:
        """Its blank label comes from what it says, so that one which is stated twice counts once."""
        blank = ox.BlankNode(hashlib.sha1(f"{name} {relation} {target}".encode()).hexdigest())
        yield self._triple(name, _REFERENCES["is_a"], blank)
        for predicate, value in (
            (TYPE, OWL + "Restriction"),
            (OWL + "onProperty", relation),
            (OWL + "someValuesFrom", target),
        ):
            yield self._triple(blank, predicate, value)

    def _quoted(self, name: str, value: str) -> tuple[str, str]:
        """The text in quotes, and the word after it."""
        if not (found := _QUOTED.match(value)):
            raise InputError(f"{self._file.name}, at {name}: expected text in quotes, not {value[:60]}. Mend it.")
        return _unescaped(found[1]), found[2]

    def _triple(self, *terms: Any) -> ox.Triple:
        return ox.Triple(*(self._node(term) if isinstance(term, str) else term for term in terms))

    def _node(self, name: str) -> ox.NamedNode:
        prefix, colon, local = self._shorthands.get(name, name).partition(":")
        if local.startswith("//") or prefix in ("urn", "mailto"):
            iri = f"{prefix}:{local}"
        elif colon:
            iri = (self._file.prefixes.get(prefix) or PREFIXES.get(prefix) or f"{_OBO}{prefix}_") + local
        else:
            iri = self._own + name
        try:
            return ox.NamedNode(iri)
        except ValueError as error:
            raise InputError(
                f"{self._file.name}: the id '{name[:200]}' gives no valid IRI ({error}). Mend it."
            ) from None
