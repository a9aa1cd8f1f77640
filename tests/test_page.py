"""The ambient page, in Chromium."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.conftest import needs
from tests.rig.browser import CHROMIUM, chromium, signed_in
from tests.rig.story import MARKUP, story
from tests.rig.waiting import until

expect.set_options(timeout=8000)  # less than the page's own refresh, so only the stream can pass


@pytest.fixture
def browser():
    needs("Chromium", CHROMIUM)
    with chromium() as started:
        yield started


def test_it_shows_the_session_and_what_its_compaction_carried(world, server, browser):
    story(world)
    page, asked, problems = browser.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.goto(world.json("ui", "--no-open")["url"])
    expect(page.locator("#bubble")).to_contain_text("Port the refunds endpoint")
    expect(page.locator("#clouds")).to_contain_text("Never change the public API.")
    expect(page.locator("#autonomy")).to_contain_text("claude is at level 0")
    expect(page.locator("#signals")).to_contain_text("The same failure 3 times")
    expect(page.locator(".stretch").first).to_contain_text("Round half to even.")
    chips = ["1 rule", "1 open failure", "2 turns in your words", "1 file"]
    expect(page.locator(".compaction .chips li")).to_have_text(chips)
    page.locator(".compaction summary").click()
    assert page.inner_text("pre") == world.json("compact", "show")["text"]
    assert all(
        url.startswith(server.url) and "focusa-" not in url.partition("#")[0] for url in asked
    )
    assert (page.url, problems) == (f"{server.url}/", [])


def test_a_frame_from_another_process_appears_as_text(world, server, browser):
    page = signed_in(browser, world)
    expect(page.locator("#bubble h1")).to_have_text("Nothing in focus")
    world.focusa("frame", "push", f"{MARKUP}\x1b[2J")
    expect(page.locator("#bubble h1")).to_have_text(MARKUP)
    expect(page.locator("body")).to_have_attribute("data-state", "focused")
    world.focusa("frame", "push", "Inside")
    world.focusa("intuition", "submit", MARKUP)
    server.post("turn/start", session_id="s", prompt=MARKUP, thread="last")
    for part in ("#clouds", "#gate", "#signals", "#timeline"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("main img, main b").count() == 0


def test_a_signal_ripples_and_the_gate_can_only_pin_or_suppress(world, server, browser):
    world.focusa("frame", "push", "Work")
    page = signed_in(browser, world)
    expect(page.locator("#gate")).to_contain_text("Nothing asks")
    server.submit("intuition.submit", summary="The build is slow")
    expect(page.locator(".ripple")).to_have_count(1)
    expect(page.locator("#gate button")).to_have_text(["Pin", "Suppress"])
    assert float(page.locator("#gate .thought").evaluate("e => e.style.opacity")) < 1
    page.get_by_text("Pin", exact=True).click()
    expect(page.locator("#gate .thought")).to_have_css("opacity", "1")
    expect(page.locator("body")).to_have_attribute("data-state", "candidates")
    page.get_by_text("Suppress").click()
    expect(page.locator("#gate")).to_contain_text("Nothing asks")
    assert world.json("gate", "scores")["candidates"][0]["state"] == "suppressed"


def test_it_follows_dark_and_reduced_motion_and_fits_a_phone(world, server, browser):
    story(world)
    page = signed_in(browser, world, viewport={"width": 360, "height": 700})
    page.wait_for_selector(".compaction .chips")
    look = """[getComputedStyle(document.documentElement).backgroundColor,
               document.getAnimations().length > 0, document.documentElement.scrollWidth]"""
    assert page.evaluate(look) == ["rgb(247, 246, 242)", True, 360]
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    assert page.evaluate(look) == ["rgb(23, 26, 33)", False, 360]


def test_it_survives_a_reload_and_a_restart_but_not_a_revocation(world, start_server, browser):
    first = start_server()
    link = world.json("ui", "--no-open")["url"]
    page, second_tab = browser.new_page(), browser.new_page()
    page.goto(link)
    page.wait_for_selector("#bubble h1")
    second_tab.goto(link)
    expect(second_tab.locator("#signed-out")).to_be_visible()
    page.reload()
    page.wait_for_selector("#bubble h1")
    assert first.stop() == ""
    expect(page.locator("body")).to_have_attribute("data-state", "error")
    world.focusa("frame", "push", "Meanwhile")
    start_server(port=first.port)
    expect(page.locator("#bubble h1")).to_have_text("Meanwhile")
    (token,) = (each for each in world.json("token")["tokens"] if each["kind"] == "page")
    world.focusa("token", "revoke", token["id"])
    world.focusa("frame", "push", "Not for the page")
    expect(page.locator("#signed-out")).to_be_visible()
    assert "Not for the page" not in page.content()


def test_a_page_of_another_origin_cannot_read_even_with_the_token(world, start_server, browser):
    server, other = start_server(), start_server()
    page = browser.new_context(bypass_csp=True).new_page()
    page.goto(other.url)
    attempt = """([url, token]) => fetch(url, {headers: {Authorization: `Bearer ${token}`}})
                 .then((reply) => reply.status, () => "blocked")"""
    assert page.evaluate(attempt, [f"{other.url}/v1/status", server.owner]) == 200
    assert page.evaluate(attempt, [f"{server.url}/v1/status", server.owner]) == "blocked"


def test_without_a_server_ui_is_one_and_opens_the_browser(world, browser):
    story(world)
    opener, opened = world.tmp / "open", world.tmp / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    opener.chmod(0o700)
    env = world.env | {"BROWSER": str(opener), "FOCUSA_BIND": "127.0.0.1:0"}
    command = ["focusa", "ui", "--json"]
    with subprocess.Popen(command, env=env, cwd=world.project, stdout=subprocess.PIPE) as ui:
        try:
            link = json.loads(ui.stdout.readline())["url"]
            until(lambda: opened.exists() and opened.read_text().strip() == link)
            page = browser.new_page()
            page.goto(link)
            expect(page.locator("#bubble")).to_contain_text("Port the refunds endpoint")
        finally:
            ui.terminate()
    assert ui.returncode == 0
