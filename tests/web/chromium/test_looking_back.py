"""The pages of Look back and People."""

import re

import pytest

from pubzoo.envs.core.files import CONFIGS, read_toml, write_json
from pubzoo.envs.episodes.record import Sitter, make_record
from tests.helpers import play, play_randomly, table
from tests.web.chromium.visiting import (
    DESKTOP,
    PHONE,
    at_both_widths,
    expect,
    expect_in_view,
    expect_no_fault,
    expect_readable,
    hold,
)
from tests.web.site import seats

pytestmark = pytest.mark.slow


def test_labels_and_contents_come_from_the_same_answer(visitor):
    page = visitor.look_back(play_randomly(table("ninety_nine"), 20), size=DESKTOP)
    expect(page.locator("#advice")).to_contain_text("pretrained plays it")
    held = hold(page, "review")
    with page.expect_request("**/api/review"):
        page.select_option("#adviser", "expert")
    page.focus("#adviser")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#count")).to_have_text("1 of 20")
    expect(page.locator("#adviser")).to_have_value("expert")
    expect(page.locator("#advice")).to_be_hidden()
    held[0].fulfill(status=400, json={"error": "refused"})
    expect(page.locator("#adviser")).to_have_value("pretrained")
    expect(page.locator("#advice")).to_contain_text("pretrained plays it")
    expect(page.locator(".place .card")).to_have_count(16)
    page.select_option("#viewer", "1")
    expect(page.locator(".place .card")).to_have_count(4)


def test_the_address_holds_the_move_the_view_and_the_policy(visitor):
    page = visitor.look_back(play_randomly(table("four_pints"), 60))
    page.select_option("#viewer", "2")
    page.select_option("#adviser", "expert")
    page.locator("#slider").fill("44")
    expect(page).to_have_url(re.compile(r"\?move=44&view=2&policy=expert$"))
    page.reload()
    expect(page.locator("#count")).to_have_text("44 of 60")
    expect(page.locator("#viewer")).to_have_value("2")
    expect(page.locator("#adviser")).to_have_value("expert")
    page.goto(page.url.replace("=expert", "=nobody"))
    expect(page.locator("#alert")).to_contain_text("no agent 'nobody'")
    expect(page).to_have_url(re.compile(r"\?move=44&view=2&policy=pretrained$"))


def test_a_dragged_slider_stays_within_the_browsers_limit_on_addresses(visitor):
    """Safari throws after 100 changes, and Chromium ignores those after 200, unless Playwright has started it."""
    visitor.context.add_init_script("""
      const replace = history.replaceState.bind(history);
      let changes = 0;
      history.replaceState = (...given) => ++changes > 100 || replace(...given);
    """)
    page = visitor.look_back(play_randomly(table("screw_the_dealer"), 60))
    page.locator("#slider").evaluate("""(slider) => {
      for (let step = 0; step <= 250; step++) {
        slider.value = step % 60;
        slider.dispatchEvent(new Event("input"));
      }
    }""")
    expect(page).to_have_url(re.compile(r"\?move=10&"))


def test_controls_stay_put_and_the_odds_stay_in_view(visitor):
    page = visitor.look_back(play_randomly(table("four_pints"), 200))
    moved = "(top) => [document.querySelector('#forward').getBoundingClientRect().top].filter((now) => now !== top)"
    for _ in at_both_widths(page):
        top = None
        for move in range(0, 200, 45):
            page.locator("#slider").fill(str(move))
            expect(page.locator("#count")).to_have_text(f"{move} of 200")
            expect_in_view(page, ".advice .played, .status, .near .score, .centre .piece, #forward")
            top = top or page.locator("#forward").bounding_box()["y"]
            expect_no_fault(page, moved, top)


def test_a_models_random_move_is_marked_unless_it_would_show_a_hidden_choice(visitor):
    env, sitters = play_randomly(table("ninety_nine"), 2), [Sitter(**seat) for seat in seats("llm:x", "Al", "Bo", "Cy")]
    write_json(visitor.site.records / "stand-in.json", make_record(env.chronicle, sitters, stand_ins=[0]))
    page = visitor.open("/review#stand-in.json")
    expect(page.locator("#next")).to_contain_text(re.compile("llm:x: play .*a random move"))
    page.select_option("#viewer", "1")
    expect(page.locator("#next")).to_have_text(re.compile(r"llm:x: play \w+$"))


def test_all_cards_leaves_nothing_out(visitor):
    env = play_randomly(table("bullshit", play_on=True), 300)
    while env.position.record.pile_size == env.position.record.play_size:
        play_randomly(env, 1, len(env.chronicle.actions))
    page = visitor.look_back(env, place="move=9999", size=DESKTOP)
    state = env.position.record
    expect(page.get_by_role("group", name="Pile").locator(".card")).to_have_count(
        int(state.pile_size - state.play_size)
    )
    expect(page.locator("#story li").first).to_have_text("Seat 0 is first")
    for seat in range(4):
        expect(page.locator("#story")).to_contain_text(f"Seat {seat} is dealt")
    expect(page.locator("#story .move")).to_have_count(len(env.chronicle.actions))
    expect(page.locator("#notes")).to_contain_text("Your own cards in the pile")
    expect(page.locator("#adviser")).not_to_contain_text("pretrained")


def test_the_filter_matches_what_was_meant_and_outlasts_a_visit(visitor):
    for deck, most in [("AC 2C", 8), ("2C AC", 8), ("AC 2C", 9)]:
        name = visitor.save(play(table("blind_mans_bluff", deck, players=2, max_bet=most), "bet 1, call"), "Uma", "Vic")
    visitor.save(table("four_pints"), "Umá", "pretrained", "pretrained", "pretrained")
    page = visitor.open("/review")
    for words, games in [
        ("uma", 4),
        ("Uma 2 players", 3),
        ("uma pretrained 2", 1),
        ("4 pints uma", 1),
        ("Man’s uma", 3),
        ("won: vic", 1),
        (name, 1),
        ("uma max bet 9", 1),
    ]:
        page.fill("#filter", words)
        expect(page.locator("tbody tr")).to_have_count(games)
    expect(page.locator("tbody tr")).to_have_text(re.compile("^Blind Man's Bluff2 players, max bet 9Uma, VicUma2"))
    page.click("tbody a")
    expect(page.locator(".felt")).to_be_visible()
    page.go_back()
    expect(page.locator("#filter")).to_have_value("uma max bet 9")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_the_address_of_a_record_from_the_disk_shows_that_record_or_says_why_not(visitor, tmp_path):
    write_json(tmp_path / "other.json", {"format": 1, "results": []})
    write_json(tmp_path / "kings.json", play_randomly(table("kings", ring_of_fire=True), 9).record())
    write_json(tmp_path / "bluff.json", table("blind_mans_bluff").record())
    page = visitor.open("/review")
    page.set_input_files("#upload", tmp_path / "other.json")
    expect(page.locator("#alert")).to_contain_text("That file is not the record of a game. Choose one")
    page.set_input_files("#upload", tmp_path / "kings.json")
    expect(page.locator(".ring .back")).to_have_count(52)
    expect(page.locator("#from-file")).to_contain_text("only in this browser")
    first = page.url
    page.get_by_role("link", name="Look back").click()
    expect(page.locator("#filter")).to_be_visible()
    page.set_input_files("#upload", tmp_path / "bluff.json")
    expect(page.locator("#title")).to_have_text("Blind Man's Bluff")
    page.evaluate("history.go(-2)")
    expect(page.locator("#title")).to_have_text("Kings")
    expect(visitor.open(first).locator("#title")).to_have_text("Kings")
    elsewhere = visitor.friend().open(first)
    expect(elsewhere.locator("#alert")).to_contain_text("opened in another browser")
    expect(elsewhere.locator("#upload")).to_be_visible()


def test_people_has_one_row_for_one_thing_and_all_in_view(visitor):
    for seed, names in enumerate([("Ann", "pretrained"), ("ANN", "pretrained:2")]):
        visitor.save(play(table("blind_mans_bluff", seed=seed, players=2), "bet 1, call"), *names)
    for name in ("Pils", "Bock"):
        cards = read_toml(CONFIGS / "four_pints_cards.toml")
        cards["beers"][0]["name"] = name
        visitor.save(play_randomly(table("four_pints", players=2, cards=cards, max_steps=5), 5), "Ann", "casual")
    house = dict.fromkeys(["ring_of_fire", "toilet_card", "drive", "time_to_shine", "kings_cup", "moose"], True)
    visitor.save(play_randomly(table("kings", players=2, max_steps=5, **house), 5), "Ann", "casual")
    page = visitor.open("/people", DESKTOP)
    page.select_option("#person", "Ann")
    expect(page.locator("tbody tr")).to_have_count(4)
    expect(page.locator("tbody tr").first).to_have_text(re.compile("^AnnBlind Man's Bluff2 playerspretrained(:2)?2"))
    assert len(set(page.locator("tbody tr").all_text_contents())) == 4
    expect_in_view(page, "td")
    page.set_viewport_size(PHONE | {"height": 2000})
    expect_in_view(page, "td")
    expect_readable(page)
