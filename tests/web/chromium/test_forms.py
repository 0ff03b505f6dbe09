"""An owner's own cards, and Set up."""

import os
import re

import pytest

import pubzoo
from pubzoo.envs.core.files import CONFIGS, read_toml
from tests.web.chromium.visiting import DESKTOP, at_both_widths, choose_seats, expect, expect_readable

pytestmark = pytest.mark.slow

CARDS = (CONFIGS / "four_pints_cards.toml").read_text("utf-8")


def click_piece(page, field, name):
    page.locator(f"[data-field='{field}']").get_by_role("button", name=name, exact=True).first.click()


def expect_mistake(page, field, words):
    expect(page.locator(".mistake")).to_have_text(words)
    expect(page.locator(field)).to_have_attribute("aria-invalid", "true")


def test_a_list_is_typed_in_saved_played_and_set_up(visitor, tmp_path):
    page = visitor.open()
    choose_seats(page, "four_pints", "Ada", "best")
    page.click(".own-list summary")
    page.get_by_label("beers, row 1, name").fill("Pale Ale")
    page.get_by_role("button", name="Add to the beers").click()
    for column, value in {"name": 'Bräu "X"', "copies": "2", "price": "-1", "points": "4"}.items():
        page.get_by_label(f"beers, row 5, {column}").fill(value)
    page.get_by_label("money, row 3, value").fill("2")
    page.click("#deal")
    expect(page.locator(".mistake")).to_have_text("Money: a value is listed twice")
    page.get_by_label("money, row 3, value").fill("4")
    page.get_by_role("button", name="Save as TOML").click()
    expect_mistake(page, "[data-field='cards.beers.4.price']", "Cards, beers, row 5, price: it must be at least 0")
    page.get_by_label("beers, row 5, price").fill("5")
    for _ in at_both_widths(page):
        expect_readable(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as TOML").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    assert read_toml(saved)["beers"][4] == {"name": 'Bräu "X"', "copies": 2, "price": 5, "points": 4}
    assert pubzoo.make("four_pints", cards=saved).unwrapped.variant.options.cards.money == {1: 13, 2: 9, 4: 2}
    page.click("#deal")
    expect(page.locator(".side .name")).to_have_text("general:1")
    expect(page.locator("#rules")).to_contain_text('Bräu "X", £5 for 4 points')

    page.get_by_role("link", name="Set up").click()
    for _ in range(2):
        click_piece(page, "bar", "Add Pale Ale")
        click_piece(page, "bar", 'Add Bräu "X"')
    shared = page.locator("#link")
    expect(page.locator("#board").get_by_role("group", name="Bar").locator(".label")).to_have_text(
        beers := ["Pale Ale", "Pale Ale", 'Bräu "X"', 'Bräu "X"']
    )
    elsewhere = visitor.friend().open(shared.input_value())
    expect(elsewhere.locator("#board").get_by_role("group", name="Bar").locator(".label")).to_have_text(beers)


@pytest.mark.parametrize(
    ("game", "option", "good", "rule"),
    [
        ("four_pints", "cards", "\ufeff" + CARDS.replace("Lager", "Pils").replace("\n", "\r\n"), "Pils, £3"),
        ("kings", "model", (CONFIGS / "kings_model.toml").read_text("utf-8"), "Kings"),
    ],
    ids=["cards", "model"],
)
def test_a_file_that_was_mended_on_disk_is_asked_for_again(visitor, tmp_path, game, option, good, rule):
    (path := tmp_path / "mine.toml").write_text("beers = [")
    page = visitor.open(size=DESKTOP)
    choose_seats(page, game, "Ada", "casual")
    page.set_input_files(f"[name={option}]", path)
    page.click("#deal")
    expect(page.locator(".mistake")).to_contain_text("is not TOML, so mend it and choose it again")
    expect(page.locator("#deal")).to_be_enabled()
    path.write_bytes(good.encode())
    os.utime(path, (0, 0))
    page.click("#deal")
    expect(page.locator("#alert")).to_have_text("Mine.toml has changed since you chose it. Choose it again")
    page.locator(f"[name={option}]").dispatch_event("click")
    page.set_input_files(f"[name={option}]", path)
    page.click("#deal")
    expect(page.locator("#story")).to_contain_text("is first")
    expect(page.locator("#rules")).to_contain_text(rule)


def test_a_position_is_made_by_clicks_and_the_board_and_the_link_follow(visitor):
    page = visitor.open("/position")
    bar = page.locator("#board").get_by_role("group", name="Bar").locator(".label")
    click_piece(page, "bar", "Remove Ale")
    expect_mistake(page, "[name=bar]", "The Bar holds 4 beers unless beers to draw is 0")
    expect(page.locator("#board")).to_be_hidden()
    click_piece(page, "bar", "Add Stout")
    click_piece(page, "centre", "Add £5")
    click_piece(page, "players.0.saved", "Choose £2")
    click_piece(page, "players.0.drunk", "One fewer")
    expect(bar).to_have_text(["Lager", "Stout", "Stout", "IPA"])
    expect(page.locator(".status")).to_contain_text("Seat 0 has £10")
    expect(page.locator(".near .notes")).to_contain_text("holds 1 Drunk card")
    expect(page).to_have_url(page.input_value("#link"))
    visitor.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    for _ in at_both_widths(page):
        expect_readable(page)

    page.select_option("#game", "bullshit-v0")
    click_piece(page, "hands", "Remove K")
    click_piece(page, "hands", "Add 10")
    click_piece(page, "hands", "Seat 1")
    click_piece(page, "hands", "Add 5")
    expect(page.locator(".near .pip")).to_have_text(["2", "7", "7", "10"])
    expect(page.locator("[data-seat='1'] .score")).to_contain_text("1 card,")
    for _ in at_both_widths(page):
        expect_readable(page)
    page.select_option("#game", "four_pints-v0")
    expect(bar).to_have_text(["Lager", "Stout", "Stout", "IPA"])


def test_a_position_is_typed_as_people_speak_and_a_mistake_marks_its_field(visitor):
    page = visitor.open(
        "/position#game=four_pints-v0&mover=Seat+1&players.1.saved=£0&centre=two+£2s+and+a+Slip", DESKTOP
    )
    expect_mistake(page, "[name=centre]", "A Slip ends the turn: the phase is then settling")
    expect(page.locator("[name=phase]")).not_to_contain_text("slipping")
    for name, text in {"phase": None, "owed": "£3", "centre": "£2 £2", "players.1.pints": "a lager"}.items():
        page.fill(f"[name='{name}']", text) if text else page.select_option("[name=phase]", "settling")
    expect(page.locator(".status")).to_contain_text("Seat 1 has £4 and owes £3")
    for text, words in [("many", "It must be a whole number"), ("7", "Seat 1 cannot hold more than 3 Drunk cards")]:
        page.fill("[name='players.1.drunk']", text)
        expect_mistake(page, "[name='players.1.drunk']", words)
    page.fill("#players", "3")
    page.focus("[name=bar]")
    expect(page.locator("#fields details")).to_have_count(3)
    expect(page.locator("[name=bar]")).to_be_focused()
    page.get_by_text("Options", exact=True).click()
    page.check("[name=slip_spills]")
    expect(page.locator("[name=phase]")).to_contain_text("slipping")

    page.select_option("#game", "bullshit-v0")
    for hands, ranks in [("7 7 K 2 / 5 / 9", "277K"), ("two sevens, an Ace and a king / 5 Cards / nine cards", "77KA")]:
        page.fill("[name=hands]", hands)
        expect(page.locator(".near .pip")).to_have_text(list(ranks))
        expect(page.locator(".side .count")).to_have_text(["5", "9", "29"])


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("game=four_pint", "no game “four_pint” can be set up"),
        ("game=four_pints-v0&barr=Ale", "“barr”, which is no field here"),
        ("game=four_pints-v0&options={", "cut short"),
        ("game=four_pints-v0&seats=9", "Players must be a whole number from 2 to 4"),
    ],
)
def test_a_mistyped_link_is_named_and_kept(visitor, link, words):
    page = visitor.open(f"/position#{link}")
    expect(page.locator("#wrong")).to_contain_text(words)
    expect(page).to_have_url(re.compile(re.escape(link) + "$"))
