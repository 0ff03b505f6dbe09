"""The pages, in a real Chromium."""

import contextlib
import random
import re
import shutil
import subprocess
import sys

import pytest

import pubzoo
from pubzoo.envs.core.files import read_json, write_json
from pubzoo.envs.registry import find_game
from tests.helpers import ROOT, is_over, play_randomly, table
from tests.web.site import THREES_FIRST, Client, deal_table, seats

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on the PATH")

OFF_THE_NETWORK = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = 240_000  # milliseconds: a game's first table may have to compile it
PHONE = {"width": 360, "height": 740}
CHOICES = "button[data-move]:enabled"
MOVES_BY_MOUSE = 3  # then a script in the page clicks the same buttons, which takes a fraction of the time
CLICK_THROUGH = f"""(last) => {{
  const choices = [...document.querySelectorAll("{CHOICES}")];
  if (choices.length && document.body.dataset.at !== last.at) {{
    last.at = document.body.dataset.at;
    const bullshit = choices.some((choice) => choice.dataset.move === "call") && choices.length === 2;
    (bullshit ? choices[1] : choices[last.moves++ % choices.length]).click();
    if (document.querySelector("[aria-pressed=true]")) document.querySelector("[data-move=done]").click();
  }}
  return document.querySelector("a[href^='/review#']");
}}"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFF_THE_NETWORK]
        )


@pytest.fixture
def visit(browser):
    """Opens an address on a phone of its own. No page may have a script error or break its content policy."""
    faults, pages = [], []

    def open_page(address):
        page = browser.new_page(viewport=PHONE, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def deal(page, game, *names):
    page.check(f"[value='{game}-v0']")
    page.fill("[name=players]", str(len(names)))
    for seat, sitter in enumerate(seats(*names)):
        page.get_by_label(f"Who takes seat {seat}").select_option("" if sitter["person"] else sitter["name"])
        if sitter["person"]:
            page.get_by_label(f"The name at seat {seat}").fill(sitter["name"])
    page.click("#deal")


def next_turn(page, after=-1):
    """Wait for a choice after so many moves. Returns the moves made by then, or None once the game is over."""
    found = page.wait_for_selector(f"body:not([data-at='{after}']):has(#choices.yours, a[href^='/review#'])")
    state = "body => [body.dataset.at, !!body.querySelector('#choices.yours'), body.scrollWidth]"
    at, yours, width = found.evaluate(state)
    assert width <= PHONE["width"]
    return int(at) if yours else None


def move(page, rng):
    """A random move, by a real click. In Bullshit it is a card and then the play, and it never calls."""
    moves = page.locator(CHOICES).evaluate_all("buttons => buttons.map((button) => button.dataset.move)")
    chosen = "pass" if "call" in moves and "pass" in moves else rng.choice(moves)
    page.locator(CHOICES).nth(moves.index(chosen)).click()
    if page.locator("[aria-pressed=true]").count():
        page.click("[data-move=done]")


def play_to_the_end(page):
    rng, at = random.Random(0), -1
    for _ in range(MOVES_BY_MOUSE):
        if (at := next_turn(page, at)) is None:
            return
        move(page, rng)
    page.wait_for_function(CLICK_THROUGH, arg={"at": str(at), "moves": 0}, polling=5)


def hand(page):
    return page.locator(".near .pip").all_inner_texts()


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_game_is_played_to_its_end(name, visit, site, tmp_path):
    names = ["Ada", *["expert"] * (find_game(name).options.player_counts()[0] - 1)]
    page = visit(site.url)
    deal(page, name, *names)
    play_to_the_end(page)
    (path,) = tmp_path.glob("*.json")
    env = pubzoo.replay(read_json(path))
    assert is_over(env) and not env.position.table.truncated
    assert read_json(path)["seats"] == seats(*names)
    winners = page.locator(".place.won").evaluate_all("places => places.map((place) => place.dataset.seat)")
    assert [f"player_{seat}" for seat in sorted(winners)] == env.winners()


def test_two_people_share_a_bullshit_table(visit, site, tmp_path):
    links = deal_table(tmp_path, table("bullshit", THREES_FIRST), "Ada", "Bo", "honest", "honest")
    ada, bo = (visit(f"{site.url}/table#{link}") for link in links[:2])
    for rank in "3456":
        ada.click(f"[data-move='lay {rank}']")
    expect(ada.locator("[data-move='lay 7']")).to_be_disabled()
    ada.click("[data-move='lay 6']")
    expect(bo.locator("#choices")).to_have_text("Ada is to move")
    ada.get_by_text("Play 3 cards").click()
    expect(bo.locator(".status")).to_contain_text("Ada claims 3 × 2")
    assert bo.locator(".card").count() == len(hand(bo)) == 13 and len(hand(ada)) == 10
    assert "lay 3" in ada.inner_text("#story") and "lay 3" not in bo.inner_text("#story")
    bo.click("[data-move=call]")
    expect(ada.locator("#story")).to_contain_text("Ada drinks 1 and picks up a pile of 3")
    bo.locator(CHOICES).first.click()
    bo.get_by_text("Play 1 card").click()
    expect(ada.locator("#story")).to_contain_text("Bo claims 1 × 3")


def test_each_person_gets_a_link_and_names_stay_text(visit, site):
    markup = "A<img src=x><b>player_0"
    page = visit(site.url)
    deal(page, "blind_mans_bluff", "Ada", markup, "casual")
    expect(page.locator("#links .link")).to_have_count(2)
    address = page.locator("#links input").nth(1).input_value()
    page.reload()
    expect(page.locator("#earlier input").nth(1)).to_have_value(address)
    friend = visit(address)
    expect(friend.locator(".near .name").first).to_have_text(markup)
    assert friend.locator("main img, main b").count() == 0
    expect(visit(address[:-1]).locator("#alert")).to_contain_text("leads to no seat")


def test_the_keyboard_a_hint_and_a_double_click(visit, site, tmp_path):
    link = deal_table(tmp_path, table("screw_the_dealer", "AC KC", players=2), "casual", "Ada")[1]
    page = visit(f"{site.url}/table#{link}")
    next_turn(page)
    page.keyboard.press("?")
    expect(page.locator("#advice li").first).to_contain_text("%")
    for key in ("7", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert next_turn(page, 0) == 1
    expect(page.locator("#story")).to_contain_text("Ada: guess 8")
    page.locator("#choices [data-move='guess 9']").dblclick(delay=100)
    assert next_turn(page, 1) == site.view(link)["at"] == 2


def test_a_standing_offer_can_be_put_off(visit, site, tmp_path):
    link = deal_table(tmp_path, table("kings", "3C 3D 3H 3S JC", players=2), "casual", "Ada")[1]
    page = visit(f"{site.url}/table#{link}")
    page.get_by_label("pass for me").check()
    expect(page.locator("#story .move", has_text="Ada: pass")).to_have_count(3)


@contextlib.contextmanager
def serving(records, port=0):
    """The command itself, which ends by being killed."""
    flags = [f"--records={records}", f"--port={port}", "--pace=0", "--env=examples/relay.py"]
    command = [sys.executable, "-m", "pubzoo", "serve", *flags]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1]))
        finally:
            server.kill()


def test_a_killed_server_goes_on_where_it_was_and_a_new_game_needs_no_web_code(visit, tmp_path):
    with serving(tmp_path) as site:
        page = visit(f"{site.url}/table#{site.start('red_or_black', 'Ada', 'expert')[0]}")
        at = next_turn(page)
        move(page, random.Random(0))
        next_turn(page, at)
        before = page.inner_text("main")
    expect(page.locator("#alert")).to_contain_text("connection is lost")
    with serving(tmp_path, site.port):
        expect(page.locator("#alert")).to_be_hidden()
        assert page.inner_text("main") == before
        page.reload()
        next_turn(page)
        assert page.inner_text("main") == before
        play_to_the_end(page)
        page.goto(site.url)
        deal(page, "relay", "Ada", "expert")
        play_to_the_end(page)
    assert sorted(read_json(path)["game"] for path in tmp_path.glob("*.json")) == ["red_or_black-v0", "relay-v0"]


def test_looking_back_and_the_results(visit, site, tmp_path):
    ended = site.finish(*site.start("ninety_nine", "Ada", "expert", "expert", "expert", piles=1))
    page = visit(f"{site.url}/review")
    page.get_by_text("Ninety-Nine").click()
    expect(page.locator(".advice .played")).to_have_count(1)
    assert page.locator(".place .card").count() == 16
    page.keyboard.press("ArrowRight")
    expect(page.locator("#count")).to_have_text(f"1 of {ended['at']}")
    page.select_option("#viewer", "0")
    expect(page.locator(".place .card")).to_have_count(4)
    page.locator("#slider").fill(str(ended["at"]))
    expect(page.locator(".status")).to_contain_text("The game is over")
    page.goto(f"{site.url}/people")
    expect(page.locator("tbody tr")).to_contain_text([re.compile(r"Ada.*Ninety-Nine.*expert.*25\.0%")])
    write_json(tmp_path / "mine" / "game.json", play_randomly(table("kings", ring_of_fire=True), 9).record())
    page.goto(f"{site.url}/review")
    page.set_input_files("#upload", tmp_path / "mine" / "game.json")
    expect(page.locator(".ring .back")).to_have_count(52)
