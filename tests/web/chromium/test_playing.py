"""The table's page."""

import contextlib
import re
import subprocess
import sys

import pytest

import pubzoo
from pubzoo.envs.core.files import read_json
from pubzoo.envs.prompt import explained_moves
from pubzoo.envs.registry import find_game
from tests.helpers import ROOT, is_over, play, table
from tests.web.chromium.visiting import (
    CHOICES,
    DESKTOP,
    PHONE,
    SIDEWAYS,
    choose_seats,
    expect,
    out_of_view,
    press,
    reach,
    wait_for_move,
)
from tests.web.site import THREES_FIRST, Client, deal_table, running, seats

NEEDED = ".status, .score, .centre .piece, .near .piece, .outcome, #choices button, #choices small, .meaning"
# Clicks through a game, which takes a fraction of a pointer's time, and notes any turn that does not fit the window.
CLICK_THROUGH = f"""(last) => {{
  const choices = [...document.querySelectorAll("{CHOICES}")];
  if (choices.length && document.body.dataset.at !== last.at) {{
    last.at = document.body.dataset.at;
    for (const box of document.querySelectorAll("#board, #choices")) {{
      if (box.scrollHeight > box.clientHeight + 2) return `move ${{last.at}} overflows #${{box.id}}`;
    }}
    const bullshit = choices.some((choice) => choice.dataset.move === "call") && choices.length === 2;
    (bullshit ? choices[1] : choices[last.moves++ % choices.length]).click();
    if (document.querySelector("[aria-pressed=true]")) document.querySelector("[data-move=done]").click();
  }}
  return document.querySelector("#ending:not([hidden])") && "over";
}}"""


def play_to_the_end(page):
    assert page.wait_for_function(CLICK_THROUGH, arg={"at": "", "moves": 0}, polling=2).json_value() == "over"


def record_of(page, folder):
    return read_json(folder / f"{page.url.partition('#')[2].partition('.')[0]}.json")


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_game_is_played_to_its_end(name, visitor):
    names = ["Ada", *["expert"] * (find_game(name).options.player_counts()[0] - 1)]
    page = visitor.open(f"/table#{visitor.links(table(name, players=len(names)), *names)[0]}")
    play_to_the_end(page)
    record = record_of(page, visitor.site.records)
    env = pubzoo.replay(record)
    assert is_over(env) and not env.position.table.truncated and record["seats"] == seats(*names)
    winners = page.locator(".place.won").evaluate_all("places => places.map((place) => place.dataset.seat)")
    assert [f"player_{seat}" for seat in sorted(winners)] == env.winners()
    page.set_viewport_size(DESKTOP)
    assert not out_of_view(page, ".status, .score, #ending *")


def test_two_people_share_a_bullshit_table_and_see_the_called_cards(visitor):
    links = visitor.links(table("bullshit", THREES_FIRST), "Ada", "Bo", "honest", "honest")
    ada, bo = visitor.open(f"/table#{links[0]}"), visitor.open(f"/table#{links[1]}", DESKTOP)
    for rank in "3456":
        press(ada, f"lay {rank}")
    expect(ada.locator("[data-move='lay 7']")).to_be_disabled()
    press(ada, "lay 6")
    expect(bo.locator("#choices")).to_have_text("Ada is to move")
    ada.get_by_text("Play 3 cards").click()
    expect(bo.locator(".status")).to_contain_text("Ada claims 3 × 2")
    expect(ada.locator(".near .card")).to_have_count(10)  # her page may hear of the move after his
    assert bo.locator(".card").count() == 13
    assert "lay 3" in ada.inner_text("#story") and "lay 3" not in bo.inner_text("#story")
    assert "is dealt an A" in bo.inner_text("#story") and "is dealt an 8" in bo.inner_text("#story")
    press(bo, "call")
    for page in ada, bo:
        expect(page.locator(".outcome p")).to_have_text(
            "Bo called, and Ada's 3 × 2 was a lie. Ada drinks 1 and picks up 3 cards."
        )
        assert page.locator(".outcome .pip").all_inner_texts() == ["3", "4", "5"] and not out_of_view(page, NEEDED)


@pytest.mark.parametrize(
    ("env", "move", "cards", "verdict"),
    [
        (lambda: table("screw_the_dealer", "7C"), "guess 7", 1, "Bob guessed 7: right. Ada drinks 4."),
        (lambda: table("red_or_black", "7C"), "red", 1, "Ada said red: wrong. Ada drinks 1."),
        (
            lambda: play(table("blind_mans_bluff", "2C KC", players=2, hands=3), "bet 2"),
            "call",
            2,
            "Hand 1: the lowest card loses. Ada drinks 2.",
        ),
    ],
)
def test_the_cards_turn_over_with_the_verdict(visitor, env, move, cards, verdict):
    page = visitor.sit(env())
    press(page, move)
    expect(page.locator(".outcome p")).to_have_text(verdict)
    assert page.locator(".outcome .card").count() == cards and not out_of_view(page, NEEDED)


def test_the_ride_is_shown(visitor):
    page = visitor.open(f"/table#{visitor.links(table('ride_the_bus', players=2), 'casual', 'casual')[0]}")
    expect(page.locator("#ending")).to_be_visible()
    page.reload()
    expect(page.locator(".outcome p").first).to_contain_text("rides the bus, and drinks")
    assert page.locator(".outcome").first.locator(".card").count() == 10 and not out_of_view(page, NEEDED)


def test_an_outcome_stays_to_be_read_however_fast_the_agents_are(visitor):
    visitor.context.clock.install(time=0)
    page = visitor.sit(table("red_or_black", "7C 8C 9C", players=3), "Ada", "casual", "casual")
    visitor.context.clock.pause_at(1000)
    press(page, "red")
    expect(page.locator("[data-move=higher]")).to_be_attached()
    assert page.inner_text(".outcome p").startswith("Ada said red")
    visitor.context.clock.run_for(2600)
    expect(page.locator(".outcome p")).to_contain_text("casual 2 said")


@pytest.mark.parametrize(
    ("game", "wanted", "after", "options"),
    [
        ("ninety_nine", "king nobody", 0, {"players": 10}),
        ("screw_the_dealer", "Second guess", 20, {}),
        ("red_or_black", "to hand out", 60, {"players": 13}),
        ("kings", "Draw a card", 60, {"ring_of_fire": True}),
        ("bullshit", "must lay", 60, {}),
    ],
)
def test_all_that_a_choice_needs_is_on_screen(visitor, game, wanted, after, options):
    env = reach(game, wanted, after, **options)
    page = visitor.sit(env)
    for size in [DESKTOP, *[SIDEWAYS] * (game == "bullshit"), PHONE]:
        page.set_viewport_size(size)
        assert not out_of_view(page, NEEDED)
    shown = page.inner_text("#choices")
    for meaning in explained_moves(env.position).values() if game != "bullshit" else ():
        assert all(words.strip() in shown for words in re.split(r"player_\d+|[()]", meaning))
    widths = page.locator(f".ring {CHOICES}").evaluate_all(
        "all => all.map((card) => card.getBoundingClientRect().width)"
    )
    assert all(width >= 24 for width in widths)


def test_a_card_that_breaks_the_ring_is_marked_and_explained(visitor):
    env = reach("kings", "Draw a card", 60, ring_of_fire=True)
    page = visitor.sit(env, size=DESKTOP)
    moves = explained_moves(env.position).items()
    marked = page.locator("button.risky").evaluate_all("cards => cards.map((card) => card.dataset.move)")
    assert marked and marked == [move for move, meaning in moves if "breaks" in meaning]
    page.locator("button.risky").first.focus()
    assert "breaks the circle: 10 drinks" in page.inner_text("#choices") and "whole" not in page.inner_text("#choices")


def test_a_doubled_drink_is_called_two(visitor):
    page = visitor.sit(play(table("kings", "KC 2C", players=3, can=False), "draw, rule double, draw"))
    assert "Ada drinks 2" in page.inner_text("[data-move='give player_0']")
    press(page, "give player_0")
    expect(page.locator("#story")).to_contain_text("Ada drinks 2")


def test_keys_match_the_words_shown_and_enter_plays_once(visitor):
    page = visitor.sit(play(table("red_or_black", "7H"), "red"), size=DESKTOP)
    for key in ["x", "Enter", "d", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#story")).to_contain_text("Dan drinks 1")

    page = visitor.sit(table("screw_the_dealer", "AC", players=2), size=DESKTOP)
    page.keyboard.press("?")
    expect(page.locator("#advice")).to_contain_text("would choose it")
    for key in ["7", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    wait_for_move(page, 1)
    for key in ["Enter", "1", "0", "Enter"]:
        page.keyboard.press(key)
    wait_for_move(page, 2)
    assert page.locator("#story .move").all_inner_texts() == ["Bob: guess 8", "Bob: guess 10"]


def test_a_second_press_does_nothing(visitor):
    visitor.context.clock.install(time=0)
    page = visitor.sit(table("screw_the_dealer", "AC", players=2, max_steps=2))
    visitor.context.clock.pause_at(1000)

    def middle(selector):
        box = page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    page.touchscreen.tap(*middle("#choices [data-move='guess 7']"))
    wait_for_move(page, 1)
    visitor.context.clock.run_for(440)
    page.touchscreen.tap(*middle("#choices [data-move='guess 9']"))
    visitor.context.clock.run_for(440)
    page.mouse.click(*middle("#choices [data-move='guess K']"))
    expect(page.locator("#ending")).to_be_visible()
    page.mouse.click(*middle("#look-back"))
    assert page.locator("#story .move").all_inner_texts() == ["Bob: guess 7", "Bob: guess K"] and "/table" in page.url


def test_a_lost_answer_leads_to_no_false_claim(visitor):
    page = visitor.sit(table("screw_the_dealer", "AC", players=2))
    page.route("**/moves", lambda route: route.abort())
    press(page, "guess 7")
    expect(page.locator("#alert")).to_contain_text("No answer from the server yet")
    page.unroute("**/moves")
    wait_for_move(page, 1)
    page.route("**/moves", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "guess 9")
    wait_for_move(page, 2)
    expect(page.locator("#alert")).to_be_hidden()
    assert page.locator("#story .move").count() == 2


def test_a_standing_offer_can_be_put_off_with_a_box_that_stays_put(visitor):
    page = visitor.open(f"/table#{visitor.links(table('kings', '3C 3D JC', players=2), 'casual', 'Ada')[1]}")
    box = page.get_by_label("pass for me")
    box.check()
    element, place = box.element_handle(), box.bounding_box()
    expect(page.locator("#story .move", has_text="Ada: pass")).to_have_count(2)
    assert element.bounding_box() == place


def test_a_watcher_can_pause_step_and_skip(visitor, tmp_path):
    with running(tmp_path, pace=60) as site:
        page = visitor.open(f"{site.url}/table#{site.start('red_or_black', 'casual', 'casual')[0]}")
        for button, then in [("Pause", "Play"), ("Next move", "Play")]:
            page.get_by_role("button", name=button).click()
            expect(page.locator("#pause")).to_have_text(then)
        wait_for_move(page, 1)
        page.get_by_role("button", name="Skip to the end").click()
        expect(page.locator("#ending")).to_be_visible()
        assert "only a table of agents" in site.refusal(
            f"seats/{site.start('red_or_black', 'Ada', 'Bo')[0]}/speed", {"speed": "skip"}
        )


def test_a_models_random_moves_are_marked_at_the_table_and_in_looking_back(visitor, tmp_path, model):
    link = deal_table(tmp_path, table("blind_mans_bluff", players=2), "llm:mock", "Ada")[1]
    with running(tmp_path, ["llm:mock"]) as site:
        page = visitor.open(f"{site.url}/table#{link}")
        expect(page.locator("[data-seat='0'] .notes")).to_contain_text("random moves: 1")
        press(page, "call")
        page.locator("#look-back:visible").dispatch_event("click")
        expect(page.locator("#next")).to_contain_text("a random move")


def test_a_rematch_takes_one_click_and_brings_both_to_the_same_table(visitor):
    links = visitor.links(play(table("blind_mans_bluff", players=2, max_bet=9), "bet 1, call"))
    pages = [visitor.open(f"/table#{link}") for link in links]
    for page in pages:
        page.get_by_role("button", name="Rematch").dispatch_event("click")
        wait_for_move(page, 0)
    assert len({page.url.partition("#")[2].partition(".")[0] for page in pages}) == 1
    assert [page.inner_text(".near .name") for page in pages] == ["Ada", "Bob"]
    assert sum(page.locator("[data-move='bet 9']").count() for page in pages) == 1


def test_a_missing_agent_is_named_with_the_cure_in_a_banner_that_closes(visitor):
    page = visitor.open(f"/table#{visitor.links(table('red_or_black', players=2), 'Ada', 'runs/mine')[0]}")
    expect(page.locator("#alert")).to_have_text(
        "This server has no agent 'runs/mine'. Start it again with that name in --agents"
    )
    nav = page.locator("nav").bounding_box()
    assert page.locator("#alert").bounding_box()["y"] >= nav["y"] + nav["height"]
    page.get_by_label("Close").click()
    expect(page.locator("#alert")).to_be_hidden()


@contextlib.contextmanager
def serving(records):
    """The command itself, which ends by being killed."""
    flags = [f"--records={records}", "--port=0", "--pace=0", "--no-coach", "--env=examples/relay.py"]
    command = [sys.executable, "-m", "pubzoo", "serve", *flags]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stdout.readline())[1]), records)
        finally:
            server.kill()


def test_a_new_game_needs_no_web_code_and_a_killed_server_goes_on_where_it_was(visitor, tmp_path):
    with serving(tmp_path) as site:
        page = visitor.open(site.url)
        choose_seats(page, "relay", "Ada", "random")
        page.click("#deal")
        play_to_the_end(page)
        assert record_of(page, tmp_path)["game"] == "relay-v0"
        page = visitor.open(
            f"{site.url}/table#{deal_table(tmp_path, table('red_or_black', '7C', players=2), 'Ada', 'Bo')[0]}"
        )
        press(page, "red")
        wait_for_move(page, 1)
        before = page.inner_text("main")
    expect(page.locator("#alert")).to_contain_text("connection is lost")
    with running(tmp_path, port=site.port):
        expect(page.locator("#alert")).to_be_hidden()
        assert page.inner_text("main") == before
