"""The coach: its pages, and that its answers show no hidden card."""

import json
import re

import pytest

import pubzoo
from pubzoo.arena.journal import Journal, JournalGame
from pubzoo.envs.core.files import read_json, write_json
from pubzoo.evaluate.game_notes import read_notes
from pubzoo.evaluate.people import people
from tests.helpers import ROOT, play, play_randomly, table
from tests.web.chromium.visiting import DESKTOP, PHONE, expect, out_of_view, press
from tests.web.site import THREES_FIRST, running

REMEMBERS = f"{ROOT / 'tests' / 'web' / 'bots.py'}:TakesTurns"


@pytest.fixture(scope="module")
def browser_and_site(browser_and_site, tmp_path_factory):
    with running(tmp_path_factory.mktemp("coached"), [REMEMBERS], coach=True) as site:
        yield browser_and_site[0], site


def test_a_game_ends_with_its_lessons_and_practice_stays_out_of_people(visitor):
    records, env = visitor.site.records, pubzoo.make("four_pints")
    env.reset(seed=0, options={"position": {"round": 4}})
    play_randomly(env, 5000)
    page = visitor.open(f"/table#{visitor.links(env, 'Una', 'casual', REMEMBERS, 'search')[0]}")
    lessons = page.locator(".lessons li")
    expect(lessons.first).to_be_visible()
    assert not out_of_view(page, ".lessons li:first-child, #ending *, .score")
    worst = re.match(
        r"Move (\d+): (.+) cost ([\d.]+) points of chance to win\. (.+) was better", lessons.first.inner_text()
    )
    assert (
        env.record()["moves"][int(worst[1])] == worst[2]
        and worst[4] in pubzoo.replay(env.record(), int(worst[1])).legal_moves()
    )

    path = records / page.get_attribute("#look-back", "href").partition("#")[2]
    board = visitor.open("/people", DESKTOP)
    board.select_option("#person", "Una")
    expect(board.locator("tbody tr").first).to_contain_text("points of chance to win, in 1 game")
    assert not out_of_view(board, "td")
    notes = read_notes(path, read_json(path)["checksum"])
    assert len(notes.outlook) == len(env.chronicle.actions) + 1 and all(
        sum(step) == pytest.approx(1, abs=0.01) for step in notes.outlook
    )
    assert lessons.count() == min(sum(costly.seat == 0 for costly in notes.costly), 3)
    before = [result for result in people(records).results if result.person == "Una"]
    assert before[0].loss == pytest.approx(pubzoo.review("four_pints", "Una", records=path).loss)

    lessons.first.get_by_text("Play on from here").click()
    page.wait_for_selector(f"body[data-at='{worst[1]}'] [data-move='{worst[4]}']")
    practice = JournalGame(Journal(records, page.url.partition("#")[2].partition(".")[0]))
    assert practice.record()["taken_over"] == int(worst[1]) and practice.sitters[2].name == REMEMBERS
    assert [result for result in people(records).results if result.person == "Una"] == before
    play_randomly(practice.env, 5000)
    write_json(practice.journal.record_path, practice.record())
    assert [result for result in people(records).results if result.person == "Una"] == before


def test_looking_back_draws_the_outlook_and_jumps_between_marks(visitor):
    env = play(table("bullshit", THREES_FIRST), "lay 2, done, pass, pass, pass, lay K, done, pass, pass, pass")
    page = visitor.look_back(play_randomly(env, 30), "Una", "casual", "casual", "casual", size=DESKTOP)
    expect(page.locator("#outlook polyline")).to_have_count(4)
    expect(page.locator("#studying")).to_be_empty()
    assert page.locator(".mark.costly").count() > 0
    marked = [
        int(label.split()[1][:-1])
        for label in page.locator(".mark").evaluate_all("all => all.map((mark) => mark.title)")
    ]
    assert page.locator(".mark.lie").first.get_attribute("title") == "Move 7: a lie by casual 1"
    for at in sorted(set(marked) - {0})[:3]:
        page.keyboard.press("n")
        assert page.inner_text("#count") == f"{at} of 40"
    page.locator(".mark.lie").first.dispatch_event("click")
    expect(page.locator(".belief")).to_contain_text("a lie is")
    assert page.locator(".advice li").count() == 2 and "best" in page.inner_text(".advice li:first-child")
    page.set_viewport_size(PHONE)
    assert not out_of_view(page, ".belief, .advice li, .status, .score, .graph, .timeline > button")
    page.select_option("#viewer", "0")
    expect(page.locator(".place .back")).to_have_count(3)
    assert page.locator(".mark:not([title$=Una])").count() == 0 == page.locator(".belief").count()


def test_a_hint_shows_what_each_move_is_worth(visitor):
    env = table("four_pints")
    page = visitor.sit(env)
    page.keyboard.press("?")
    expect(page.locator(".headings")).to_contain_text("chance to win")
    assert page.locator(".advice li").count() == len(env.legal_moves())
    assert not out_of_view(page, ".advice li, .status, #choices button")
    press(page, "draw")
    expect(page.locator("#advice")).to_be_empty()


def test_twin_games_get_the_same_values_and_taking_them_is_a_hint(visitor):
    """Bob's and Cat's first cards are swapped, and Bob lays that card: true in one game, and a lie in the other."""
    site, answers = visitor.site, []
    for first_cards in ["4C 3C 5C", "4C 5C 3C"]:
        deck = first_cards.split() + THREES_FIRST[3:]
        env = play(table("bullshit", deck), f"lay 2, done, pass, pass, pass, lay {deck[1][0]}, done, pass, pass")
        ada, bob, *_ = visitor.links(env)
        answers.append(site.request(f"/api/seats/{ada}/values", {"at": 9}))
        assert site.refusal(f"seats/{bob}/values", {"at": 9}, 409) == "it is not your turn"
        for path, asked in [("study", {}), ("values", {"move": 0}), ("practice", {"move": 0})]:
            assert "no record" in site.refusal(path, asked | {"name": f"{ada.partition('.')[0]}.json"}, 404)
        assert JournalGame(Journal(site.records, ada.partition(".")[0])).hints == {9}
    assert answers[0] == answers[1] and 0 < json.loads(answers[0][1])["beliefs"]["lie"] < 1


def test_search_waits_for_the_coach_to_learn_new_options(visitor):
    (link,) = visitor.site.start("blind_mans_bluff", "Una", "search", max_bet=3)
    page = visitor.open(f"/table#{link}")
    assert visitor.site.finish(link)["record"]
    expect(page.locator("#advice h2")).to_contain_text("costl")


def test_a_position_is_set_up_analysed_and_shared(visitor):
    page = visitor.open("/position", DESKTOP)
    expect(page.locator(".advice li")).to_have_count(len(["draw", "pass", "buy Lager", "buy Ale"]))
    page.fill("[name=bar]", "Lager, Gin")
    page.click("#analyse")
    expect(page.locator("#alert")).to_contain_text("Gin")
    page.select_option("#game", "bullshit-v0")
    page.fill("[name=hands]", "7 7 7 K / 9 cards")
    page.click("#analyse")
    expect(page.locator(".belief")).to_have_text("From this seat, a lie is 100.0% likely.")
    shared = visitor.open(page.input_value("#link"))
    expect(shared.locator("#advice")).to_have_text(page.text_content("#advice"))
    assert shared.locator(".near .pip").all_inner_texts() == ["7", "7", "7", "K"]
    assert not out_of_view(shared, ".advice li, .status")
    shared.click("#practise")
    expect(shared.locator("[data-move=call]")).to_be_visible()
