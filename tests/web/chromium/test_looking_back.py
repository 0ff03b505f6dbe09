"""The pages of Look back and People."""

import re

from pubzoo.envs.core.files import CONFIGS, read_toml, write_json
from tests.helpers import play, play_randomly, table
from tests.web.chromium.visiting import DESKTOP, PHONE, expect, out_of_view


def test_labels_and_contents_come_from_the_same_answer(visitor):
    page = visitor.look_back(play_randomly(table("ninety_nine"), 20), size=DESKTOP)
    expect(page.locator("#advice")).to_contain_text("pretrained would")
    held = []
    page.route("**/api/review", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/review"):
        page.select_option("#adviser", "expert")
    page.focus("#adviser")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#count") == "1 of 20" and page.input_value("#adviser") == "expert"
    assert not page.inner_text("#advice")
    held[0].fulfill(status=400, json={"error": "refused"})
    expect(page.locator("#adviser")).to_have_value("pretrained")
    assert "pretrained would" in page.inner_text("#advice") and page.locator(".place .card").count() == 16
    page.select_option("#viewer", "1")
    expect(page.locator(".place .card")).to_have_count(4)


def test_the_address_holds_the_move_the_view_and_the_policy(visitor):
    page = visitor.look_back(play_randomly(table("four_pints"), 60))
    page.select_option("#viewer", "2")
    page.select_option("#adviser", "expert")
    page.locator("#slider").fill("44")
    page.wait_for_url("**?move=44&view=2&policy=expert")
    page.reload()
    expect(page.locator("#count")).to_have_text("44 of 60")
    assert (page.input_value("#viewer"), page.input_value("#adviser")) == ("2", "expert")


def test_controls_stay_put_and_the_odds_stay_in_view(visitor):
    page = visitor.look_back(play_randomly(table("four_pints"), 200))
    for size in PHONE, DESKTOP:
        page.set_viewport_size(size)
        places = []
        for move in range(0, 200, 45):
            page.locator("#slider").fill(str(move))
            places.append(page.locator("#forward").bounding_box())
            assert not out_of_view(page, ".advice li:first-child, .status, .score, .centre .piece, #forward")
        assert all(place == places[0] for place in places)


def test_all_cards_leaves_nothing_out(visitor):
    env = play_randomly(table("bullshit", play_on=True), 300)
    while env.position.record.pile_size == env.position.record.play_size:
        play_randomly(env, 1, len(env.chronicle.actions))
    page = visitor.look_back(env, place="move=9999", size=DESKTOP)
    state = env.position.record
    assert page.get_by_role("group", name="Pile").locator(".card").count() == state.pile_size - state.play_size
    story = page.locator("#story li").all_inner_texts()
    assert story[0] == "Seat 0 is first" and {line[:6] for line in story if "is dealt" in line} == {
        f"Seat {n}" for n in range(4)
    }
    assert page.locator("#story .move").count() == len(env.chronicle.actions)
    assert "Your own cards in the pile" in page.text_content("#notes") and "pretrained" not in page.inner_text(
        "#adviser"
    )


def test_a_game_is_found_by_its_winner_options_or_name(visitor):
    for deck, most in [("AC 2C", 8), ("2C AC", 8), ("AC 2C", 9)]:
        name = visitor.save(play(table("blind_mans_bluff", deck, players=2, max_bet=most), "bet 1, call"), "Uma", "Vic")
    page = visitor.open("/review")
    for words, games in [("uma", 3), ("won:vic", 1), ("uma max bet 9", 1), (name, 1)]:
        page.fill("#filter", words)
        expect(page.locator("tbody tr")).to_have_count(games)
    assert re.match(r"Blind Man's Bluff2 players, max bet 9Uma, VicUma2", page.text_content("tbody tr"))


def test_a_record_opens_from_the_disk_and_another_file_is_refused_in_plain_words(visitor, tmp_path):
    write_json(tmp_path / "other.json", {"format": 1, "results": []})
    write_json(tmp_path / "game.json", play_randomly(table("kings", ring_of_fire=True), 9).record())
    page = visitor.open("/review")
    page.set_input_files("#upload", tmp_path / "other.json")
    expect(page.locator("#alert")).to_contain_text("That file is not the record of a game. Choose one")
    page.set_input_files("#upload", tmp_path / "game.json")
    expect(page.locator(".ring .back")).to_have_count(52)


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
    rows = page.locator("tbody tr").all_text_contents()
    assert len(rows) == len(set(rows)) == 4 and re.match(r"AnnBlind Man's Bluff2 playerspretrained(:2)?2", rows[0])
    assert not out_of_view(page, "td")
    page.set_viewport_size(PHONE | {"height": 2000})
    assert not out_of_view(page, "td")
