"""What is read of an entity: its identifiers, names and dates, in tables, in queries and in authorities' RDF."""

import polars as pl
import pyoxigraph as ox
import pytest

from kglink.core.errors import InputError
from kglink.core.settings import ReadOptions, Settings
from kglink.io.read import read_graph
from kglink.linker.preparation import described
from kglink.prepare.describe import describe
from kglink.prepare.describe.drafts import Drafter
from kglink.prepare.describe.identifiers import with_own_iris

PREFIXES = """
@prefix : <http://e.example/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix schema: <http://schema.org/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> . @prefix crm: <http://www.cidoc-crm.org/cidoc-crm/> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix gndo: <https://d-nb.info/standards/elementset/gnd#> .
@prefix mads: <http://www.loc.gov/mads/rdf/v1#> . @prefix bf: <http://id.loc.gov/ontologies/bibframe/> .
@prefix gvp: <http://vocab.getty.edu/ontology#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix gn: <http://www.geonames.org/ontology#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
"""


def table(options=ReadOptions(), **columns):
    rows = len(next(iter(columns.values())))
    return describe(read_graph(pl.DataFrame({"id": [f"r{n:03}" for n in range(rows)], **columns})), options)


@pytest.fixture
def turtle(tmp_path):
    def read(text, **options):
        (tmp_path / "input.ttl").write_text(PREFIXES + text, "utf-8")
        return describe(read_graph(tmp_path / "input.ttl"), ReadOptions(**options))

    return read


def number(records, entity):
    return entity if isinstance(entity, int) else records.entities["node"].index_of("http://e.example/" + entity)


def names(records, entity):
    return set(records.names.filter(entity=number(records, entity))["text"])


def values(records, entity):
    """Each text, with the local name of its property's first step."""
    own = records.values.filter(entity=number(records, entity))
    steps = records.properties.gather(own["property"]).str.extract(r"^[^\t]*?([^\t/#:]*)(?:\t|$)")
    return set(zip(steps, own["text"], strict=True))


def identifiers(records, entity):
    return set(records.identifiers.filter(entity=number(records, entity)).select("scheme", "term").rows())


def linkable(records):
    return set(records.entities.filter("linkable")["node"].str.extract(r"[^/#]*$", 0))


SPELLINGS = {
    "doi": ["10.1000/Ab(3)<4>", "https://doi.org/10.1000%2FAB%283%29%3C4%3E", "doi: 10.1000/ab(3)<4>"],
    "orcid": ["0000-0002-1694-233X", "http://orcid.org/0000-0002-1694-233x", "000000021694233X"],
    "isni": ["0000 0001 2281 955X", "https://isni.org/isni/000000012281955X", "ISNI 0000 0001 2281 955X"],
    "isbn": ["0-306-40615-2", "9780306406157", "urn:isbn:978-0-306-40615-7", "306406152", "0306406152 (pbk.)"],
    "issn": ["0378-5955", "03785955", "https://portal.issn.org/resource/ISSN/0378-5955"],
    "viaf": ["4938", "https://viaf.org/viaf/4938/", "http://www.viaf.org/viaf/4938#Someone"],
    "gnd": ["4066562-8", "https://d-nb.info/gnd/4066562-8"],
    "lccn": ["n 79021164", "http://id.loc.gov/authorities/names/n79021164.html"],
    "wikidata": ["Q42", "https://www.wikidata.org/wiki/Q42", "http://www.wikidata.org/entity/Q42"],
}


def test_every_spelling_of_an_identifier_gives_one_term_and_one_text():
    most = max(map(len, SPELLINGS.values()))
    records = table(**{scheme: (own * most)[:most] for scheme, own in SPELLINGS.items()})
    assert {scheme for scheme, _ in identifiers(records, 0)} == SPELLINGS.keys()
    for row in range(1, most):
        assert (identifiers(records, row), values(records, row)) == (identifiers(records, 0), values(records, 0))
    assert ("isbn", "9780306406157") in values(records, 0)


def test_an_iri_of_a_third_party_is_an_identifier_and_no_entity(turtle):
    graph = turtle("""
        :a rdfs:label "Ash" ; owl:sameAs <https://www.hub.example/tree/7712345> ; :grows wd:Q30 .
        :b rdfs:label "Beech" ; skos:exactMatch <http://hub.example/tree/Fagus%20sylvatica> .
        :c rdfs:label "Birch" ; schema:sameAs <https://hub.example/tree/Fagus%20sylvatica/> .
        :d rdfs:label "A book" ; schema:identifier <urn:isbn:9780306406157> .""")
    listed = table(name=["Ash", "A book"], code=["7712345", "0306406152"], population=["1234567", None])
    assert linkable(graph) == {"a", "b", "c", "d"}
    assert identifiers(graph, "b") == identifiers(graph, "c") != set()
    for entity, row, scheme in (("a", 0, "hub.example/tree"), ("d", 1, "isbn")):
        assert identifiers(graph, entity) == {(scheme, term) for _, term in identifiers(listed, row)}
    assert identifiers(listed.only(pl.Series([False, True]).to_numpy()), 0) == identifiers(listed, 1)


def test_an_authority_s_own_iri_is_an_identifier_where_the_other_input_cites_it(turtle):
    authority, listed = turtle('wd:Q42 rdfs:label "Adams" .'), table(name=["D. N. A."], qid=["Q42"])
    assert identifiers(with_own_iris(authority, listed), 0) == identifiers(listed, 0) != set()
    assert identifiers(with_own_iris(authority, authority), 0) == set()


NAMES = {
    "Okafor, Ngozi A., Jr.": {"okafor ngozi a jr", "ngozi a okafor jr"},
    "Quill, Ada (Adaline), ca. 1802-1868.": {"quill ada adaline", "quill ada", "ada quill"},
    "Ivo Brandt (b. 1950)": {"ivo brandt"},
    "Ivo Marsh (rower, born 1951)": {"ivo marsh rower", "ivo marsh"},
    "Winter War, 1939-1940": {"winter war 1939 1940"},
    "Tarn Mills, Inc.": {"tarn mills inc"},
    "Henry VIII": {"henry 8"},
    "collagen type I, alpha": {"collagen type 1 alpha", "alpha collagen type 1"},
    "HYPERLIPIDAEMIA IIB": {"hyperlipidaemia 2b"},
    "Gustav V": {"gustav v", "gustav 5"},
    "Malcolm X": {"malcolm x"},
    "guang xi": {"guang xi"},
    "factor xi": {"factor 11"},
    "Xi Chen": {"xi chen"},
    "Ada I. Quill": {"ada i quill"},
    "Moor Gesellschaft mit beschränkter Haftung & Co. Kommanditgesellschaft": {"moor gmbh co kg"},
    "Moor G.m.b.H.": {"moor gmbh"},
    "Lac S.A.": {"lac sa"},
    "Lac Société Anonyme": {"lac sa"},
    "Limited Run Company Limited": {"limited run co ltd"},
    "MÃ¼ller &amp; SÃ¶hne": {"muller sohne"},
    "SÃO PAULO": {"sao paulo"},
    "1984": {"1984"},
}


@pytest.fixture(scope="module")
def named():
    return table(name=list(NAMES))


def test_names_in_their_canonical_spellings(named):
    assert {name: names(named, row) for row, name in enumerate(NAMES)} == NAMES


def test_life_dates_leave_the_name_and_stay_in_the_label(named):
    assert values(named, 1) == {("name", "quill ada adaline"), ("born", "1802"), ("died", "1868")}
    assert values(named, 2) == {("name", "ivo brandt"), ("born", "1950")}
    assert named.entities["label"][1] == list(NAMES)[1]


def test_only_related_synonyms_are_names_of_another_scope(turtle):
    records = turtle("""
        :a rdfs:label "heart" ; oio:hasExactSynonym "cardium" ; oio:hasRelatedSynonym "pump", "heart" ;
           oio:hasBroadSynonym "organ" ; oio:hasNarrowSynonym "left heart" .""")
    assert dict(records.names.select("text", "is_related").rows()) == {"heart": False, "cardium": False, "pump": True}
    assert ("hasBroadSynonym", "organ") in values(records, "a")


PEOPLE = {
    "nameFirst": ["Bill", "Ada", "Ada"],
    "name_given": ["William", None, None],
    "SURNAME": ["Tarn", "Quill", "Moor, 1901-1980"],
    "suffix": ["III", None, None],
    "other_names": ["Big Bill; The Tarn|unknown", None, None],
    "birth_year": ["1888", "1901", "0"],
    "birth_month": ["9", "Feb", None],
    "birth_day": ["2", None, None],
}


@pytest.fixture(scope="module")
def people():
    return table(**PEOPLE, orcid=["0000-0002-1694-233X", None, None])


def test_names_and_dates_in_several_columns_are_joined_and_lists_are_split(people):
    assert names(people, 0) == {"bill tarn 3", "william tarn 3", "bill tarn", "william tarn", "big bill", "the tarn"}
    dates = [{value for value in values(people, row) if value[0].startswith("birth")} for row in range(3)]
    assert dates == [{("birth_year", "1888-9-2")}, {("birth_year", "1901-2")}, set()]
    assert people.entities["label"][1] == "Ada Quill"


def test_a_name_beside_a_surname_is_the_given_name_and_a_title_is_none():
    assert names(table(title=["Sales manager"], name=["Ada"], surname=["Quill"]), 0) == {"ada quill"}
    assert names(table(name=["Ada Quill"], surname=["Quill"]), 0) == {"ada quill"}


def test_a_query_is_read_as_a_row_is(people):
    cells = pl.DataFrame({name: own[:1] for name, own in PEOPLE.items()} | {"orcid": ["0000 0002 1694 233x"]}).unpivot()
    typed = cells.select(
        entity=pl.lit(0, pl.UInt32),
        property=pl.Series([people.properties.index_of(name) for name in cells["variable"]], dtype=pl.UInt32),
        text="value",
        datatype=pl.lit("string"),
        language=pl.lit(""),
    )
    entities = pl.DataFrame({"iri_name": pl.Series([None], dtype=pl.String), "is_class": False})
    edges = pl.DataFrame(schema=dict.fromkeys(("entity", "role", "neighbour"), pl.UInt32))
    query = Drafter(people).describe(entities, typed, edges, edges, None)
    assert query.names.equals(people.names.filter(entity=0))
    assert values(query, 0) == values(people, 0)
    assert identifiers(query, 0) == identifiers(people, 0) != set()


def test_a_short_list_and_repeated_rows_are_read_as_the_whole_table_is():
    towns = [f"{start}{end}" for start in ("Ash", "Bram", "Carl", "Dun", "Elm", "Fen") for end in "aeiou"]
    whole = table(country=["Luxembourg"] * 70, town=towns + ["Tokyo"] * 40)
    assert (names(whole, 0), names(whole, 69), whole.placeholders) == ({"asha"}, {"tokyo"}, ())
    assert names(table(country=["Luxembourg"], town=["Asha"]), 0) == {"asha"}


def test_long_texts_that_differ_at_the_end_differ():
    texts = table(note=["word " * 300 + end for end in ("yes", "no", "Yes!")]).values["text"]
    assert texts[0] == texts[2] != texts[1]


def test_an_entity_that_is_only_cited_is_a_stub(turtle):
    cited = ':a rdfs:label "Ann" ; :lives :x . :b rdfs:label "Bo" ; :lives :y . :x a :Town ; rdfs:label "Ely" .'
    records = turtle(cited + ':y rdfs:label "Rye" ; :people 9000 . :c rdfs:label "Cy" .')
    assert [name for name in "abcxy" if records.is_stub[number(records, name)]] == ["x"]


def test_wikibase_statements_of_the_best_rank_are_plain_facts(turtle):
    records = turtle(
        """
        :Port wdt:P279 :Town . :b wdt:P31 :River ; rdfs:label "Ouse" .
        :a a wikibase:Item ; rdfs:label "Ely"@mul ; skos:prefLabel "Ely"@mul ; wdt:P31 :Port ;
           wdt:P571 "1673-05-01T00:00:00Z"^^xsd:dateTime ; wdt:P576 "1974-01-01T00:00:00Z"^^xsd:dateTime ;
           p:P214 :s1, :s2 ; p:P1082 :s3, :s4 ; p:P571 :s5 .
        :s1 a wikibase:Statement ; wikibase:rank wikibase:DeprecatedRank ; ps:P214 "111" .
        :s2 a wikibase:Statement ; wikibase:rank wikibase:NormalRank ; ps:P214 "222" ; pq:P1810 "Elly" .
        :s3 a wikibase:Statement ; wikibase:rank wikibase:NormalRank ; ps:P1082 100 .
        :s4 a wikibase:Statement ; wikibase:rank wikibase:PreferredRank ; ps:P1082 200 .
        :s5 a wikibase:Statement ; ps:P571 "1673-05-01T00:00:00Z"^^xsd:dateTime ; psv:P571 :t .
        :t a wikibase:TimeValue ; wikibase:timePrecision 10 .""",
        entity_class="Town",
    )
    assert linkable(records) == {"a"}
    facts = {"label": "ely", "P214": "222", "P1082": "200", "P571": "1673-5", "P576": "1974"}
    assert values(records, "a") == set(facts.items())
    assert records.names.filter(entity=number(records, "a"))["language"].to_list() == [""]


def test_a_class_in_a_store_includes_its_wikidata_subclasses():
    store, options = ox.Store(), ReadOptions(entity_class="Town")
    text = ':Port wdt:P279 :Town . :a wdt:P31 :Port ; rdfs:label "Ely" . :b wdt:P31 :River ; rdfs:label "Ouse" .'
    store.load(PREFIXES + text, ox.RdfFormat.TURTLE)
    assert linkable(describe(read_graph(store, options), options)) == {"a"}


def test_crm_names_and_events_describe_their_owner(turtle):
    records = turtle("""
        :a a crm:E21_Person ; crm:P1_is_identified_by :n, :i ; crm:P98i_was_born :birth .
        :n a crm:E41_Appellation ; crm:P190_has_symbolic_content "Ada Quill" ; crm:P2_has_type :Preferred .
        :i a crm:E42_Identifier ; crm:P190_has_symbolic_content "inv 12" .
        :birth crm:P4_has_time-span :t . :death a crm:E69_Death ; crm:P100_was_death_of :a ; crm:P4_has_time-span :u .
        :t crm:P82a_begin_of_the_begin "1802-01-01T00:00:00Z" ; crm:P82b_end_of_the_end "1802-12-31T23:59:59Z" .
        :u crm:P82a_begin_of_the_begin "1868-03-04T00:00:00Z" ; crm:P82b_end_of_the_end "1868-03-04T23:59:59Z" .""")
    assert (linkable(records), names(records, "a")) == ({"a"}, {"ada quill"})
    assert {text for _, text in values(records, "a")} == {"ada quill", "inv 12", "1802", "1868-3-4"}


def test_library_authorities_give_one_entity_for_each_heading(turtle):
    records = turtle("""
        :gnd gndo:preferredNameForThePlaceOrGeographicName "Köln" ;
            gndo:variantNameForThePlaceOrGeographicName "Cölln" .
        :lc mads:authoritativeLabel "Quill, Ada" ; mads:hasVariant [ mads:variantLabel "Quill, A." ] ;
            mads:identifiesRWO :rwo, <http://viaf.org/viaf/4938> ; mads:adminMetadata [ :changed "2020" ] .
        :rwo a mads:RWO ; rdfs:label "Quill, Ada" ; mads:birthDate "1802" .
        :old a mads:DeprecatedAuthority ; mads:variantLabel "Quil, Ada" .
        :ulan gvp:prefLabelGVP :term ; foaf:focus :agent . :term gvp:term "Tarn, Bo" .
        :agent a schema:Person ; gvp:biographyPreferred :life . :life gvp:estStart "1900"^^xsd:gYear .
        :geo gn:name "Ely" ; gn:historicalName "Elge" ; rdfs:isDefinedBy :about . :about foaf:primaryTopic :geo .
        :book bf:title :title ; bf:identifiedBy [ rdf:value "0-306-40615-2" ] . :title bf:mainTitle "Tides" .""")
    assert {entity: names(records, entity) for entity in linkable(records)} == {
        "gnd": {"koln", "colln"},
        "lc": {"quill ada", "ada quill", "quill a", "a quill"},
        "ulan": {"tarn bo", "bo tarn"},
        "geo": {"ely", "elge"},
        "book": {"tides"},
    }
    assert {text for _, text in values(records, "lc")} == {"quill ada", "quill a", "1802", "4938"}
    assert ("focus", "1900") in values(records, "ulan")
    assert [scheme for entity in ("lc", "book") for scheme, _ in identifiers(records, entity)] == ["viaf", "isbn"]


@pytest.mark.parametrize(
    ("tag", "language", "shown"), [("", None, "Germany"), ("@de", None, "Deutschland"), ("@de", "nl-BE", "Duitsland")]
)
def test_labels_are_in_the_language_of_the_user_or_else_of_the_source(tmp_path, tag, language, shown):
    texts = [f':a rdfs:label "BRD"{tag} .', ':b rdfs:label "Duitsland"@nl, "Germany"@en, "Deutschland"@de .']
    for name, text in zip("ab", texts, strict=True):
        (tmp_path / f"{name}.ttl").write_text(PREFIXES + text, "utf-8")
    graphs = read_graph(tmp_path / "a.ttl"), read_graph(tmp_path / "b.ttl")
    assert described(graphs, Settings(language=language))[1].entities["label"].to_list() == [shown]


def test_the_user_says_which_column_is_the_name_and_which_to_ignore():
    columns = {"title": ["Dr"], "who/what": ["Ada Quill"], "alias": ["Addie"], "shelf": ["B 12"]}
    records = table(Settings(target_name="who/what", target_ignore="shelf").reading("target"), **columns)
    assert names(records, 0) == {"ada quill", "addie"}
    assert {text for _, text in values(records, 0)} == {"dr", "ada quill", "addie"}
    with pytest.raises(InputError, match=r"no column with values named 'shelve' \(--source-ignore\). Try: shelf"):
        table(ReadOptions(ignore="shelve"), **columns)


def test_a_path_can_be_the_name_or_be_ignored(turtle):
    text = ':a rdfs:label "Record 1" ; :naming :n ; :at [ :town "Ely" ; :floor 2 ] . :n :form "Ada Quill" ; :by "me" .'
    records = turtle(text, name="naming/<http://e.example/form>", ignore=["at/floor", "rdfs:label", "by"])
    assert (linkable(records), names(records, "a")) == ({"a"}, {"ada quill"})
    assert values(records, "a") == {("naming", "ada quill"), ("at", "ely")}
    with pytest.raises(InputError, match="'naming' gives no text of its own"):
        turtle(text, name="naming")
    with pytest.raises(InputError, match="has the path 'at/form'"):
        turtle(text, ignore="at/form")
