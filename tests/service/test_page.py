"""The page in a real Chromium, against the real service and a real Oxigraph server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from kglink import Project
from kglink.core.vocabulary import SAME_AS
from tests.linking.people import A, B, write_inputs
from tests.remote.proxy import Reply
from tests.service.running import serving
from tests.service.samples import MARKUP, SOURCE, TARGET

GRAPH = "https://links.example/graph"
TOKEN = "0123456789abcdef"
PATIENCE = 60_000  # milliseconds


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("KGLINK_REQUIRE_CHROMIUM") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the content policy or a request to another machine."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
        assert not faults


def press(page, key, said):
    expect(page.locator("#same")).to_have_attribute("aria-disabled", "false")
    page.keyboard.press(key)
    expect(page.locator("#last-decision")).to_contain_text(said)


def open_link(page, search):
    page.get_by_role("link", name="Links", exact=True).click()
    page.get_by_role("searchbox").fill(search)
    expect(page.locator("#link-table tbody tr")).to_have_count(1)
    page.locator("#link-table a").click()
    expect(page.locator(".facts tbody")).to_contain_text(search)


def test_from_upload_to_a_link_in_the_store(page, oxigraph, tmp_path):
    source, target = write_inputs(tmp_path, SOURCE, TARGET)
    (tmp_path / "wrong.csv").write_text("number,name\n1,Ines\n")
    with serving(tmp_path / "new", "--publish", oxigraph.update_url, "--graph", GRAPH) as client:
        page.goto(str(client.base_url))
        page.get_by_label("Reviewer").fill("Kim")
        page.get_by_label("The source file").set_input_files(tmp_path / "wrong.csv")
        page.get_by_label("The target file").set_input_files(target)
        page.get_by_role("button", name="Find links").click()
        expect(page.locator("#link-job").get_by_role("alert")).to_contain_text("work. wrong.csv has no column 'id'")
        expect(page.get_by_label("(--source-id)")).to_be_visible()

        page.get_by_label("The source file").set_input_files(source)
        page.get_by_text("More options").click()
        page.get_by_label("Faster").check()
        page.get_by_role("button", name="Find links").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()

        # Two towns of one name tie, so they come first.
        expect(page.locator(".facts thead")).to_contain_text(B + "3")
        press(page, "d", "Different: Neustadt")
        press(page, "z", "Undone: Neustadt")
        expect(page.locator(".facts thead")).to_contain_text(B + "3")
        expect(page.locator(".rivals")).to_contain_text("Neustadt")
        page.keyboard.press("1")
        expect(page.locator(".facts thead")).to_contain_text(B + "4")
        press(page, "s", "Same: Neustadt")
        expect(page.locator("#queue")).not_to_contain_text("Neustadt\nNeustadt", use_inner_text=True)

        open_link(page, "Roth")
        expect(page.locator(".facts .name").first).to_have_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)
        expect(page.locator(".neighbourhood .agrees").first).to_contain_text("Szeged")
        expect(page.locator(".edits")).not_to_be_empty()
        press(page, "d", "Different: <img")
        page.keyboard.press("?")
        expect(page.get_by_role("dialog")).to_contain_text("Undo your last decision")
        page.keyboard.press("s")  # not while the help is open
        page.keyboard.press("Escape")

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("slider").fill("100")
        project = Project(tmp_path / "new")
        sure = project.links().table.filter(probability=1)
        expect(page.locator("output")).to_contain_text(f"At 100%: {len(sure)} link")

        page.get_by_role("link", name="Publish", exact=True).click()
        expect(page.locator("#publishing")).to_contain_text(f"To add{len(project.links())}")
        assert not oxigraph.triples(GRAPH)
        page.get_by_role("button", name="Publish").click()
        expect(page.locator("#publishing")).to_contain_text("Run 1 is published")
        with page.expect_download() as download:
            page.get_by_role("button", name="N-Triples").click()

    published = oxigraph.triples(GRAPH)
    assert {(A + "3", SAME_AS, B + "4"), (A + "1", SAME_AS, B + "1")} < published
    assert (A + "4", SAME_AS, B + "5") not in published
    assert len(download.value.path().read_text().splitlines()) == len(published)
    assert project.decisions().select("verdict", "who").rows() == [("same", "Kim"), ("different", "Kim")]


def test_a_project_of_duplicates_asks_for_no_target(page, empty):
    empty.link(write_inputs(empty.folder, SOURCE, "")[0], fast=True)
    with serving(empty.folder) as client:
        page.goto(f"{client.base_url}/#data")
        expect(page.get_by_role("button", name="Link again", exact=True)).to_be_enabled()
        expect(page.get_by_role("group", name="target")).to_be_hidden()
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("#overview")).to_contain_text("Clusters in")
        expect(page.locator("#overview")).not_to_contain_text("OpenRefine")


def test_the_token_and_other_origins_in_a_browser(page, project, proxy):
    allowed, other = (proxy(lambda request: Reply(body=b"<body>", headers={"Content-Type": "text/html"})) for _ in "ab")
    with serving(project.folder, "--allow-origin", allowed.url, environment={"KGLINK_SERVICE_TOKEN": TOKEN}) as client:
        page.goto(str(client.base_url))
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        open_link(page, "Jon Berg")
        page.get_by_role("link", name="Overview").click()
        url = page.locator("code", has_text="/reconcile/key/").inner_text()
        page.goto(f"{client.base_url}/docs")
        expect(page.locator("#routes")).to_contain_text("/api/decisions")

        # As OpenRefine does it: suggestions by script, and the preview in a sandboxed frame.
        suggest = "url => fetch(url + '/suggest/entity?prefix=Ines').then(r => r.text(), () => 'refused')"
        page.goto(other.url)
        assert page.evaluate(suggest, url) == "refused"
        page.goto(allowed.url)
        assert "Ines Varga" in page.evaluate(suggest, url)
        page.set_content(f'<iframe sandbox src="{url}/preview?id=1"></iframe>')
        expect(page.frame_locator("iframe").get_by_role("heading")).to_have_css("font-size", "15px")
