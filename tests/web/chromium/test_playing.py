"""The table's page."""

import contextlib
import re
import subprocess
import sys

import pytest

import pubzoo
from pubzoo.envs.core.files import read_json
from pubzoo.envs.registry import find_game
from pubzoo.envs.text.prompt import explained_moves
from tests.helpers import ROOT, is_over, play, table
from tests.web.chromium.visiting import (
    CHOICES,
    DESKTOP,
    PHONE,
    SIDEWAYS,
    at_both_widths,
    choose_seats,
    expect,
    expect_apart,
    expect_in_view,
    expect_no_fault,
    expect_readable,
    press,
    reach,
    wait_for_move,
)
from tests.web.site import THREES_FIRST, Client, deal_table, running, seats

pytestmark = pytest.mark.slow

NEEDED = ".status, .score, .centre .piece, .near .piece, .outcome, #choices button, #choices small, .meaning"
# Clicks through a game, which takes a fraction of a pointer's time, and notes any turn that does not fit the window.
# Only the other seats may be scrolled away, where the text could otherwise not be read.
CLICK_THROUGH = f"""(last) => {{
  const choices = [...document.querySelectorAll("{CHOICES}")];
  if (choices.length && document.body.dataset.at !== last.at) {{
    last.at = document.body.dataset.at;
    const [bar, board, status] = ["#choices", "#board", ".status"].map((part) => document.querySelector(part));
    if (bar.scrollHeight > bar.clientHeight + 2) return `move ${{last.at}} has choices out of view`;
    if (status.getBoundingClientRect().top < board.getBoundingClientRect().top) return `move ${{last.at}} is cut off`;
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
    expect(page.locator(".place.won")).to_have_count(len(env.winners()))
    for winner in env.winners():
        expect(page.locator(f".place.won[data-seat='{env.seat_number(winner)}']")).to_be_visible()
    for _ in at_both_widths(page):
        expect_in_view(page, ".status, .score, #ending *")
        expect_readable(page)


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
    expect(bo.locator(".card")).to_have_count(13)
    expect(ada.locator("#story")).to_contain_text("lay 3")
    expect(bo.locator("#story")).to_contain_text(re.compile("is dealt an 8.*is dealt an A"))
    expect(bo.locator("#story")).not_to_contain_text("lay 3")
    press(bo, "call")
    for page in ada, bo:
        expect(page.locator(".outcome p")).to_have_text(
            "Bo called, and Ada's 3 × 2 was a lie. Ada drinks 1 and picks up 3 cards."
        )
        expect(page.locator(".outcome .pip")).to_have_text(["3", "4", "5"])
        expect_in_view(page, NEEDED)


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
    expect(page.locator(".outcome .card")).to_have_count(cards)
    expect_in_view(page, NEEDED)


def test_the_ride_is_shown(visitor):
    page = visitor.open(f"/table#{visitor.links(table('ride_the_bus', players=2), 'casual', 'casual')[0]}")
    expect(page.locator("#ending")).to_be_visible()
    page.reload()
    expect(page.locator(".outcome p").first).to_contain_text("rides the bus, and drinks")
    expect(page.locator(".outcome").first.locator(".card")).to_have_count(10)
    expect_in_view(page, NEEDED)


def test_every_outcome_stays_to_be_read_however_fast_the_agents_are(visitor):
    visitor.context.clock.install(time=0)
    page = visitor.sit(table("red_or_black", "7C 8C 9C", players=3), "Ada", "casual", "casual")
    visitor.context.clock.pause_at(1000)
    press(page, "red")
    expect(page.locator("[data-move=higher]")).to_be_attached()
    for seat in "Ada", "casual 1", "casual 2":
        expect(page.locator(".outcome p")).to_contain_text(f"{seat} said")
        visitor.context.clock.run_for(2500)


def test_a_beer_is_an_event_of_its_own(visitor):
    page = visitor.sit(reach("ninety_nine", "owes a beer"))
    press(page, "drink")
    expect(page.locator(".outcome p")).to_have_text(re.compile(r"\w+ drinks the beer: 10 drinks\."))
    for _ in at_both_widths(page):
        expect_in_view(page, ".outcome")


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
        expect_in_view(page, NEEDED)
        expect_readable(page)
    for meaning in explained_moves(env.position).values() if game != "bullshit" else ():
        for old, new in getattr(env.variant.game.guide, "wording", ()):
            meaning = re.sub(old, new, meaning)
        for words in re.split(r"player_\d+|[()]", meaning):
            expect(page.locator("#choices")).to_contain_text(words.strip())
    too_narrow = "(all) => [...document.querySelectorAll(all)].filter((one) => one.getBoundingClientRect().width < 24)"
    expect_no_fault(page, too_narrow, f".ring {CHOICES}")


def test_a_card_that_breaks_the_ring_is_marked_and_explained(visitor):
    env = reach("kings", "Draw a card", 60, ring_of_fire=True)
    page = visitor.sit(env, size=DESKTOP)
    moves = explained_moves(env.position).items()
    expect(page.locator("button.risky")).to_have_text(
        [move.split()[1] for move, meaning in moves if "breaks" in meaning]
    )
    page.locator("button.risky").first.focus()
    expect(page.locator(".meaning:visible")).to_have_text(["breaks the circle: 10 drinks"])


def test_a_doubled_drink_is_called_two(visitor):
    page = visitor.sit(play(table("kings", "KC 2C", players=3, can=False), "draw, rule double, draw"))
    expect(page.locator("[data-move='give player_0']")).to_contain_text("Ada drinks 2")
    press(page, "give player_0")
    expect(page.locator("#story")).to_contain_text("Ada drinks 2")


def test_keys_match_the_words_shown_and_enter_plays_once(visitor):
    page = visitor.sit(play(table("red_or_black", "7H"), "red"), size=DESKTOP)
    for key in ["x", "Enter", "d", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#story")).to_contain_text("Dan drinks 1")

    page = visitor.sit(table("screw_the_dealer", "AC", players=2), size=DESKTOP)
    page.keyboard.press("?")
    expect(page.locator("#advice")).to_contain_text("pretrained plays it")
    for key in ["7", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    wait_for_move(page, 1)
    for key in ["Enter", "1", "0", "Enter"]:
        page.keyboard.press(key)
    wait_for_move(page, 2)
    expect(page.locator("#story .move")).to_have_text(["Bob: guess 8", "Bob: guess 10"])


def test_a_second_press_does_nothing_and_looks_so(visitor):
    visitor.context.clock.install(time=0)
    page = visitor.sit(table("screw_the_dealer", "AC", players=2, max_steps=2))
    visitor.context.clock.pause_at(1000)

    def middle(selector):
        box = page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    page.touchscreen.tap(*middle("#choices [data-move='guess 7']"))
    wait_for_move(page, 1)
    visitor.context.clock.run_for(440)
    expect(page.locator("#choices [data-move='guess 9']")).to_have_css("opacity", "0.5")
    page.touchscreen.tap(*middle("#choices [data-move='guess 9']"))
    visitor.context.clock.run_for(440)
    expect(page.locator("#choices [data-move='guess 9']")).to_have_css("opacity", "1")
    page.mouse.click(*middle("#choices [data-move='guess K']"))
    expect(page.locator("#ending")).to_be_visible()
    page.mouse.click(*middle("#look-back"))
    expect(page.locator("#story .move")).to_have_text(["Bob: guess 7", "Bob: guess K"])
    expect(page).to_have_url(re.compile("/table"))


def test_a_waiting_move_is_shown_and_locked_and_a_lost_answer_leads_to_no_false_claim(visitor):
    page = visitor.sit(table("screw_the_dealer", "AC", players=2))
    page.route("**/moves", lambda route: route.abort())
    press(page, "guess 7")
    expect(page.locator("#alert")).to_contain_text("No answer from the server yet")
    expect(page.locator("#choices .turn")).to_have_text("Sending guess 7")
    expect(page.locator(CHOICES)).to_have_count(0)
    page.locator("#choices [data-move='guess 8']").dispatch_event("click")
    page.unroute("**/moves")
    wait_for_move(page, 1)
    page.route("**/moves", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "guess 9")
    wait_for_move(page, 2)
    expect(page.locator("#alert")).to_be_hidden()
    expect(page.locator("#story .move")).to_have_text(["Bob: guess 7", "Bob: guess 9"])


def test_a_standing_offer_can_be_put_off_with_a_box_that_stays_put(visitor):
    page = visitor.open(f"/table#{visitor.links(table('kings', '3C 3D JC', players=2), 'casual', 'Ada')[1]}")
    box = page.get_by_label("pass for me")
    box.check()
    element, place = box.element_handle(), box.bounding_box()
    expect(page.locator("#story .move", has_text="Ada: pass")).to_have_count(2)
    assert element.bounding_box() == place
    page.reload()
    expect(box).to_be_checked()
    expect(box).to_be_visible()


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


def test_a_friend_is_told_of_a_rematch_and_finds_both_tables_on_the_start_page(visitor):
    links = visitor.links(play(table("blind_mans_bluff", players=2, max_bet=9), "bet 1, call"))
    friend = visitor.friend()
    ada, bob = visitor.open(f"/table#{links[0]}", DESKTOP), friend.open(f"/table#{links[1]}")
    expect(bob.locator("#rematch")).to_have_text("Rematch")
    expect(bob.locator("#ending")).to_be_visible()
    ada.get_by_role("button", name="Rematch").dispatch_event("click")
    wait_for_move(ada, 0)
    expect(bob.locator("#invited")).to_be_visible()
    expect_in_view(bob, "#ending *")
    expect(friend.open().locator("#earlier summary")).to_contain_text(["Ada, Boba rematch waits", "Ada, Bobfinished"])
    bob.get_by_role("button", name="Join the rematch").dispatch_event("click")
    expect(bob).to_have_url(ada.url.replace(links[0].partition(".")[2], links[1].partition(".")[2]))
    for page, name in (ada, "Ada"), (bob, "Bob"):
        expect(page.locator(".near .name")).to_have_text(name)
        expect(page.locator(".status")).to_contain_text("Hand 1 of 1")


@pytest.mark.parametrize(
    ("game", "wanted", "selector", "words"),
    [
        ("kings", "Never Have I Ever: choose", "[data-move^=never]", r"never have I ever \w+ .* you have"),
        ("kings", "Before the draw", ".status", r"^Before \w+ draws, the others may touch"),
        ("kings", "Before the draw", "[data-move=touch]", "adding almost no strain"),
        ("four_pints", "reveals HappyHour", "#story", "reveals Happy Hour"),
        ("four_pints", " spilled,", "#choices [data-move$=' spilled']", r"^remove \w+'s spilled pint"),
    ],
)
def test_what_is_spelled_for_programs_is_said_in_plain_words(visitor, game, wanted, selector, words):
    page = visitor.sit(reach(game, wanted))
    expect(page.locator(selector).first).to_contain_text(re.compile(words))
    for _ in at_both_widths(page):
        expect_readable(page)


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_full_table_with_a_hint_is_readable_and_shows_ones_own_seat(visitor, name):
    players = find_game(name).options.player_counts()[-1]
    env = reach(name, "Moves: ", 40 if name != "blind_mans_bluff" else 3, players=players)
    while len(env.legal_moves()) < 2:
        env.step(*env.legal_moves())
    page = visitor.sit(env, *[f"Pretrained {seat}" for seat in range(players)])
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".advice li").first).to_be_visible()
    for _ in at_both_widths(page):
        expect_readable(page)
        expect_in_view(page, ".near .place, .advice li:first-child")
    page.get_by_role("button", name="Close hint").click()
    expect(page.locator("#advice")).to_be_empty()
    expect_in_view(page, ".near .place, .status")


def test_large_text_keeps_every_link_on_a_phone(visitor):
    page = visitor.sit(table("blind_mans_bluff"))
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    expect_in_view(page, "nav a")


def test_a_missing_agent_is_named_with_the_cure_in_a_banner_that_closes(visitor):
    page = visitor.open(f"/table#{visitor.links(table('red_or_black', players=2), 'Ada', 'runs/mine')[0]}")
    expect(page.locator("#alert")).to_have_text(
        "This server has no agent 'runs/mine'. Start it again with that name in --agents"
    )
    expect_apart(page, "nav", "#alert")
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
        before = page.text_content("#story")
    expect(page.locator("#alert")).to_contain_text("connection is lost")
    with running(tmp_path, port=site.port):
        expect(page.locator("#alert")).to_be_hidden()
        expect(page.locator("#story")).to_have_text(before)
        expect(page.locator("#choices")).to_have_text("Bo is to move")
