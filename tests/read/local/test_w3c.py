"""The W3C's RDF 1.1 syntax suites, through kglink's own loader."""

import tarfile
from collections import defaultdict
from pathlib import Path

import pyoxigraph as ox
import pytest

from kglink.core.errors import InputError
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import RDF
from kglink.io.read.local import read_local

ARCHIVE = Path(__file__).parents[4] / "shared/data/specs/w3c-rdf-tests.tar.gz"
BASE = "https://w3c.github.io/rdf-tests/rdf/rdf11/"
SUITES = {"rdf-n-triples": 70, "rdf-n-quads": 87, "rdf-turtle": 313, "rdf-trig": 356, "rdf-xml": 166}
# The parser copies namespace declarations into XML literals, which canonical XML would leave out.
KNOWN_FAILURES = {"rdf-xml/xml-canon/test001.rdf", "rdf-xml/xml-canon/test002.rdf"}

pytestmark = pytest.mark.skipif(not ARCHIVE.exists(), reason="needs ../shared")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("w3c")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    return root / "w3c-rdf-tests"


def cases(folder, suite):
    entries = defaultdict(dict)
    for quad in ox.parse(path=folder / suite / "manifest.ttl", base_iri=f"{BASE}{suite}/"):
        entries[quad.subject][quad.predicate.value.rpartition("#")[2]] = quad.object.value.removeprefix(BASE)
    return [entry for entry in entries.values() if "action" in entry]


def canonical(triples):
    dataset = ox.Dataset(ox.Quad(*triple) for triple in triples)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def term(text, datatype=None, language=None):
    if datatype is None:
        return ox.BlankNode(text[2:]) if text.startswith("_:") else ox.NamedNode(text)
    if datatype == RDF + "langString":
        return ox.Literal(text, language=language)
    return ox.Literal(text, datatype=ox.NamedNode(datatype))


def passes(folder, case):
    path, is_negative = folder / case["action"], "Negative" in case["type"]
    try:
        rows = read_local(path, ReadOptions(base=BASE + case["action"])).statements().rows()
    except InputError as error:
        if "holds no triples" not in str(error):
            return is_negative and str(path) in str(error) and (path.suffix == ".rdf" or ", line " in str(error))
        rows = []
    if is_negative:
        return False
    expected = ox.parse(path=folder / case.get("result", case["action"]), base_iri=BASE + case["action"])
    found = [(term(subject), term(predicate), term(*value)) for subject, predicate, *value in rows]
    return canonical(found) == canonical(quad.triple for quad in expected)


@pytest.mark.parametrize("suite", SUITES)
def test_valid_files_give_their_triples_and_invalid_ones_a_message(folder, suite):
    entries = cases(folder, suite)
    assert len(entries) == SUITES[suite]
    failures = {case["action"] for case in entries if not passes(folder, case)}
    assert failures == {name for name in KNOWN_FAILURES if name.startswith(suite + "/")}
