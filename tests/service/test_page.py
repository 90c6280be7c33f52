"""The page in a real Chromium, against the real service and a real Oxigraph server."""

import json
import os
import re
import shutil
from contextlib import ExitStack
from datetime import datetime, timedelta

import pyoxigraph as ox
import pytest
from playwright.sync_api import expect, sync_playwright

from kglink import Project
from kglink.core.vocabulary import SAME_AS, SKOS
from tests.clusters.samples import ADA, ALAN, table
from tests.linking.people import A, B, write_inputs
from tests.remote.proxy import Reply
from tests.service.running import serving
from tests.service.samples import MARKUP, SOURCE, TARGET

GRAPH = "https://links.example/graph"
TOKEN = "0123456789abcdef"
PATIENCE = 60_000  # milliseconds
MORE_SOURCE = """
a:5 rdfs:label "La Vie chimérique" ; p:id "0777" .
a:6 rdfs:label "Mark Twain" .
<urn:uuid:6f1c2a9e-7b3d-4e58-9c21-0d4f8a6b5e17> p:born "1899-02-03"^^xsd:date ; p:id "0888" .
"""
MORE_TARGET = """
b:15 rdfs:label "La Vie chimérique" ; p:id "0777" .
b:16 rdfs:label "Samuel Clemens" ; p:id "Hannibal" .
<urn:uuid:0b7e4d12-3c6a-4f90-8e55-a1d29c7f6b34> p:born "1899-02-03"^^xsd:date ; p:id "0888" .
"""


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("KGLINK_REQUIRE_CHROMIUM") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        flags = "--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"  # it imitates a GPU
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def new_page(browser):
    """Each is a browser of its own. A script's error, a breach of the content policy or a request elsewhere fails."""
    faults = []
    with ExitStack() as stack:

        def new_page(**options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", lambda error: "does not answer" in error.message or faults.append(error.stack))
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            page.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
            return page

        yield new_page
    assert not faults


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Token", exact=True).press_sequentially(TOKEN)
    page.keyboard.press("Enter")


def is_ready(page):
    expect(page.locator("#same")).to_have_attribute("aria-disabled", "false")


def press(page, key, said):
    is_ready(page)
    page.keyboard.press(key)
    expect(page.locator("#last-decision")).to_contain_text(said)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    section = page.locator(f"#{view.lower()}")
    expect(section).to_be_visible()
    return section


def search(page, view, words, rows=1):
    section = go(page, view)
    expect(section.get_by_role("status")).to_be_visible()
    with page.expect_response(re.compile("search=")):
        section.get_by_role("searchbox").fill(words)
    expect(section.locator("tbody tr")).to_have_count(rows)
    return section.locator("tbody tr")


def open_link(page, words):
    search(page, "Links", words).get_by_role("link").first.click()
    is_ready(page)


def fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


class Week:
    """Two reviewers at one service, the second on a phone in another time zone. The steps build on each other."""

    def __init__(self, first, second, folder, store):
        self.first, self.second, self.folder, self.store = first, second, folder, store
        self.project = Project(folder / "new")

    def standing(self):
        return self.project.decisions().select("source", "target", "verdict", "who").rows()

    def link(self):
        page, files = self.first, write_inputs(self.folder, SOURCE + MORE_SOURCE, TARGET + MORE_TARGET)
        source, target, context = (self.folder / name for name in ("a.jsonld", "b.nt", "context.json"))
        nodes = json.loads(ox.serialize(ox.parse(path=files[0]), format=ox.RdfFormat.JSON_LD))
        source.write_text(json.dumps({"@context": "https://a.example/context", "@graph": nodes}))
        context.write_text('{"@context": {}}')
        target.write_bytes(ox.serialize(ox.parse(path=files[1]), format=ox.RdfFormat.N_TRIPLES) + b"a bad line\n")

        page.get_by_label("Reviewer").click()
        page.keyboard.type("first")
        page.keyboard.press("Tab")
        expect(page.locator("#show-help")).to_be_focused()
        page.get_by_label("The source file").set_input_files(source)
        page.get_by_label("The target file").set_input_files(target)
        page.get_by_role("button", name="Find links").dblclick()
        click(page, "--context")
        expect(page.locator("#trouble")).to_be_hidden()
        expect(page.get_by_label("(--context)")).to_be_focused()
        page.get_by_label("(--context)").set_input_files(context)
        page.get_by_label("Faster").check()
        page.get_by_label("Skip bad lines").check()
        click(page, "Find links")
        expect(page.locator("#overview .notes")).to_contain_text("b.nt")  # the skipped line

    def share_the_queue(self):
        first, second = self.first, self.second
        go(first, "Review")
        # Two towns of one name tie, so they come first.
        expect(first.locator(".facts thead")).to_contain_text(B + "3")
        sign_in(second, first.url)
        is_ready(second)
        expect(second.locator("#review")).not_to_contain_text("Neustadt")
        fits(second)

        expect(first.locator("#same-effect")).to_have_text("adds 1 link")
        first.locator("#different").dblclick(delay=50)
        expect(first.locator(".facts thead")).to_contain_text(B + "4")
        is_ready(first)
        held = []
        first.route("**/batch", lambda route: held.append(route), times=1)
        with first.expect_request("**/batch"):
            first.keyboard.press("s")
        first.keyboard.press("z")  # it must not undo the decision before
        held[0].continue_()
        expect(first.locator("#last-decision")).to_contain_text("Same: Neustadt")
        first.route("**/undo", lambda route: route.abort(), times=1)
        first.keyboard.press("z")
        expect(first.locator("#trouble")).to_contain_text("does not answer")
        press(first, "z", "Undone: Neustadt")
        assert self.standing() == [(A + "3", B + "3", "different", "first")]
        expect(first.locator(".rivals")).to_contain_text("Neustadt")
        is_ready(first)
        first.keyboard.press("1")
        expect(first.locator(".decided")).to_contain_text("Different by first")
        press(first, "b", "Broader match: Neustadt")

    def disagree(self):
        first, second = self.first, self.second
        open_link(first, "roth")
        expect(first.locator(".facts .name").first).to_have_text(MARKUP)
        expect(first.locator("main img, main b")).to_have_count(0)
        expect(first.locator(".neighbourhood .agrees").first).to_contain_text("Szeged")
        expect(first.locator(".edits")).not_to_be_empty()
        open_link(second, f"{A}4 ")
        first.keyboard.press("?")
        expect(first.get_by_role("dialog")).to_contain_text("Undo your last decision")
        first.keyboard.press("d")  # not while the help is open
        first.keyboard.press("Escape")
        press(first, "s", "Same: <img")

        second.keyboard.press("d")
        in_tokyo = datetime.fromisoformat(self.project.decisions()["at"][-1]) + timedelta(hours=9)
        expect(second.get_by_role("dialog")).to_contain_text(re.compile(f"first decided 'same'.*{in_tokyo:%H:%M}"))
        assert self.standing()[-1][2:] == ("same", "first")
        click(second, "Overrule")
        expect(second.locator("#last-decision")).to_contain_text("Different")
        assert self.standing()[-1][2:] == ("different", second.get_by_label("Reviewer").get_attribute("placeholder"))

    def work_by_entity(self):
        page = self.second
        expect(search(page, "Links", "chimerique vie")).to_contain_text("La Vie chimérique")
        expect(search(page, "Links", "0888")).to_contain_text("1899-02-03")
        fits(page)
        search(page, "Entities", "twain").get_by_role("link").first.click()
        click(page, "Has no partner")
        expect(page.locator("#members")).to_contain_text("No partner")
        click(page, "Undo the last decision")
        expect(page.locator("#members")).to_contain_text("Has no partner")
        page.get_by_label("Search for a partner").press_sequentially("hannibal")
        expect(page.locator("#candidates h3")).to_have_text(["Samuel Clemens"])
        click(page, "Same")
        expect(page.locator("#candidates")).to_contain_text("Linked")
        fits(page)

        search(page, "Links", f"{A}101", rows=10)
        page.get_by_label("Choose all these rows").check()
        click(page, "Unsure")
        click(page, "Record")
        expect(page.locator(".chosen")).to_be_hidden()
        section = go(page, "Decisions")
        page.get_by_label("Which decisions").select_option("unsure")
        expect(section.locator("tbody tr")).to_have_count(10)
        fits(page)
        section.get_by_label("Choose all these rows").check()
        click(page, "Undo these")
        expect(section).to_contain_text("There is none")
        assert [verdict for _, _, verdict, _ in self.standing()] == ["broader", "different", "same"]

    def audit(self):
        page = self.first
        go(page, "Overview")
        page.get_by_role("slider").fill("100")
        sure = self.project.view().links.filter(probability=1)
        expect(page.locator(".histogram output")).to_contain_text(f"At 100%: {len(sure)} link")
        page.get_by_label("Links to judge").fill("2")
        click(page, "Start an audit")
        for left in "21":
            expect(page.locator("#queue-total")).to_have_text(left)
            is_ready(page)
            expect(page.locator("#review")).not_to_contain_text("%")
            page.keyboard.press("s")
        page.get_by_role("link", name="See the precision").click()
        low = self.project.audits()[0].estimate.low
        expect(page.locator("#overview")).to_contain_text(f"interval{int(1000 * low) / 10}% to 100.0%")
        page.get_by_label("Precision that you want").press_sequentially("90")
        expect(page.locator("#overview")).to_contain_text("By the audit, that needs a threshold")
        self.project.undo_many(self.project.decisions()["id"][-2:])  # the later steps must not depend on the draw

    def publish(self):
        first, second, links = self.first, self.second, len(self.project.links())
        sections = [go(page, "Publish") for page in (first, second)]
        for section in sections:
            expect(section).to_contain_text(f"To add{links}")
        fits(second)
        go(second, "Data")
        assert not self.store.triples(GRAPH)
        first.get_by_role("button", name="Publish").dblclick()
        expect(sections[0]).to_contain_text("Run 1 is published")
        expect(first.locator("#trouble")).to_be_hidden()
        published = self.store.triples(GRAPH)
        assert {(A + "3", SKOS + "broadMatch", B + "3"), (A + "6", SAME_AS, B + "16")} < published
        assert (A + "4", SAME_AS, B + "5") not in published and len(published) == links

    def link_again_and_publish_what_is_shown(self):
        first, second, before = self.first, self.second, self.store.triples(GRAPH)
        self.project.link(
            *write_inputs(self.project.folder, SOURCE + MORE_SOURCE, TARGET + MORE_TARGET), seeds=[(A + "1", B + "2")]
        )
        self.project.decide_many(
            [(f"{A}{n}", f"{B}{n}", "different") for n in range(1020, 1032)], "first", overrule=True
        )
        section = go(second, "Changes")
        expect(section).to_contain_text("Run 2, since")
        expect(section.locator("div.card tbody tr").first).to_contain_text("removed")
        second.get_by_label("Which changes").select_option("changed")
        expect(section.locator("div.card tbody tr").first).to_contain_text(
            re.compile("Ines Varga.*Jon Berg.*Ines Varga")
        )
        fits(second)

        go(first, "Changes").get_by_role("row").filter(has_text=re.compile("^1")).get_by_role(
            "link", name="Publish"
        ).click()
        first.get_by_label("Yes, remove 12 links").check()
        self.project.decide(A + "1032", B + "1032", "different", "first", overrule=True)
        first.evaluate("document.getElementById('publish-now')?.click()")  # unless the page has noticed already
        first.get_by_label("Yes, remove 13 links").check()
        assert self.store.triples(GRAPH) == before
        click(first, "Publish")
        expect(first.locator("#publishing")).to_contain_text("Run 1 is published")
        with first.expect_download() as download:
            click(first, "N-Triples")
        lines = download.value.path().read_text().splitlines()
        assert sum(line.startswith("<") for line in lines) == len(self.store.triples(GRAPH)) == len(before) - 13

    def reconcile_from_other_origins(self, allowed, other):
        """As OpenRefine does it: suggestions by script, and the preview in a sandboxed frame."""
        page = self.first
        url = go(page, "Overview").locator("code", has_text="/reconcile/key/").inner_text()
        page.goto(page.url.partition("#")[0] + "docs")
        expect(page.locator("#routes")).to_contain_text("/api/decisions")
        suggest = "url => fetch(url + '/suggest/entity?prefix=Ines').then(r => r.text(), () => 'refused')"
        page.goto(other.url)
        assert page.evaluate(suggest, url) == "refused"
        page.goto(allowed.url)
        assert "Ines Varga" in page.evaluate(suggest, url)
        page.set_content(f'<iframe sandbox src="{url}/preview?id=1"></iframe>')
        expect(page.frame_locator("iframe").get_by_role("heading")).to_have_css("font-size", "15px")


def test_a_teams_week(new_page, oxigraph, proxy, tmp_path):
    allowed, other = (proxy(lambda request: Reply(body=b"<body>", headers={"Content-Type": "text/html"})) for _ in "ab")
    flags = "--publish", oxigraph.update_url, "--graph", GRAPH, "--allow-origin", allowed.url
    with serving(tmp_path / "new", *flags, environment={"KGLINK_SERVICE_TOKEN": TOKEN}) as client:
        phone = new_page(viewport={"width": 360, "height": 740}, timezone_id="Asia/Tokyo", locale="en-GB")
        week = Week(new_page(), phone, tmp_path, oxigraph)
        sign_in(week.first, str(client.base_url))
        week.link()
        week.share_the_queue()
        week.disagree()
        week.work_by_entity()
        week.audit()
        week.publish()
        week.link_again_and_publish_what_is_shown()
        week.reconcile_from_other_origins(allowed, other)


def test_duplicates_are_found_split_and_merged(new_page, tmp_path):
    page, file = new_page(), tmp_path / "people.csv"
    table(*((name, *ADA) for name in "vwxyz"), *((name, *ALAN) for name in "mn")).write_csv(file)
    with serving(tmp_path / "new") as client:
        page.goto(str(client.base_url))
        page.get_by_label("Find duplicates in one").check()
        page.get_by_label("The input file").set_input_files(file)
        page.get_by_text("Class, columns").first.click()
        page.get_by_label("(--source-ignore)").fill("street; born")
        rules = "source.name = target.name", "source.name <> 'a; b'"
        page.get_by_text("More options").click()
        page.get_by_label("Rules that each link must meet").press_sequentially("\n".join(rules))
        click(page, "Find duplicates")
        expect(page.locator("#overview")).to_contain_text("Clusters in people.csv")
        assert Project(tmp_path / "new").settings()["source_ignore"] == ("street", "born")
        assert Project(tmp_path / "new").settings()["require"] == rules

        page.goto(f"{client.base_url}/#review?source=v&target=w")
        expect(page.locator("#different-effect")).to_have_text("removes 4 links")
        expect(page.locator(".facts .agrees", has_text=ADA[3])).to_be_visible()
        page.keyboard.press("d")
        expect(page.get_by_role("dialog")).to_contain_text("This removes 4 links.It leaves clusters of 4 and 1.")
        page.keyboard.press("Enter")  # on Cancel

        search(page, "Clusters", "lovelace").get_by_role("link").click()
        expect(page.locator("#members dd", has_text=ADA[3])).to_have_count(5)
        for place in (3, 4):
            page.get_by_label("Does not belong").nth(place).check()
        click(page, "Split off the chosen")
        expect(page.get_by_role("dialog")).to_contain_text("Record 6 decisions?")
        click(page, "Record")
        expect(page.locator("#members h1")).to_have_text("A cluster of 3 members")
        page.get_by_label("Search for a partner").fill("turing")
        expect(page.locator("#candidates h3")).to_have_text([ALAN[0]] * 2)
        page.get_by_role("button", name="Merge").first.click()
        expect(page.locator("#members h1")).to_have_text("A cluster of 5 members")
        expect(go(page, "Clusters").locator("tbody td:nth-child(2)")).to_have_text(["5", "2"])
        go(page, "Data")
        expect(page.get_by_role("group", name="target")).to_be_hidden()
        expect(page.get_by_label("Rules that each link must meet")).to_have_value("\n".join(rules))
