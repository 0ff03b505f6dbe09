"""Whose game it is: practice, and games that are not finished."""

import re

import pytest

from pubzoo.evaluate.people import people
from tests.helpers import play, table
from tests.web.chromium.visiting import at_both_widths, choose_seats, expect, expect_readable, press, wait_for_move
from tests.web.site import once_left, running

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser_and_site(browser_and_site, tmp_path_factory):
    with running(tmp_path_factory.mktemp("people")) as site:
        yield browser_and_site[0], site


def counted(visitor, *names):
    results = people(visitor.site.records).results
    return [(result.person, result.games, result.abandoned) for result in results if result.person in names]


def test_practice_at_a_friends_move_is_ones_own_and_stays_practice(visitor):
    env = play(table("blind_mans_bluff", "2C KC", players=2), "bet 2, call")
    page = visitor.open(f"/table#{visitor.links(env, 'Ann', 'Bob')[0]}")
    page.locator("#look-back:visible").dispatch_event("click")
    expect(page.locator("#count")).to_have_text("0 of 2")
    page.click("#forward")
    page.click("#practise")
    for _ in range(2):
        expect(page.locator("#title")).to_have_text("Blind Man's Bluff, practice")
        wait_for_move(page, 1)
        expect(page.locator("#practice")).to_be_visible()
        expect(page.locator(".near .name")).to_have_text("Ann")
        expect(page.locator("#story .takeover")).to_have_text("Ann takes over here, for practice")
        press(page, "fold")
        look_back = page.locator("#look-back:visible").get_attribute("href")
        page.get_by_role("button", name="Practise again").dispatch_event("click")
    assert counted(visitor, "Ann", "Bob", "Guest") == [("Ann", 1, 0), ("Bob", 1, 0)]

    page = visitor.open(look_back)
    expect(page.locator("#viewer :checked")).to_have_text("Bob, then Ann")
    expect(page.locator("#next")).to_have_text("Next, Ann: bet 2copied from the first game")
    expect(page.locator(".near .name")).to_have_text("Bob")
    expect(page.locator("#taken-over")).to_be_visible()
    page.click("#forward")
    expect(page.locator("#next")).to_have_text("Next, Ann: foldpractice begins here")
    expect(page.locator(".side .name")).to_have_text("pretrained")
    expect(page.locator("#story .move")).to_have_text(["Ann: bet 2"])


def test_only_a_game_that_was_seen_and_then_left_counts_against_anyone(visitor):
    start = visitor.open()
    choose_seats(start, "red_or_black", "Lena", "casual")
    start.route("**/api/tables", lambda route: (route.fetch(), route.abort()))
    start.click("#deal")
    expect(start.locator("#alert")).to_contain_text("did not answer")
    visitor.links(table("red_or_black", players=3), "casual", "Ivo", "Isa")
    seated = visitor.sit(table("red_or_black", players=2), "Sam", "casual")

    page = visitor.open("/people")
    expect(page.locator("#in-play")).to_contain_text(
        "In play, and not counted yet: Sam at Red or Black, with Sam to move"
    )
    expect(page.locator("#skipped")).to_contain_text("Lena has not come")
    expect(page.locator("#skipped")).to_contain_text("Ivo, Isa have not come")
    assert counted(visitor, "Lena", "Ivo", "Isa", "Sam") == []
    seated.close()
    assert once_left(visitor.site.records, "Sam").abandoned == 1
    page.reload()
    expect(page.locator("tbody tr", has_text="Sam")).to_contain_text("1 abandoned")


def test_asking_for_a_rematch_that_nobody_joins_costs_nothing_and_a_shared_win_says_so(visitor):
    env = play(table("blind_mans_bluff", "2C 2D", players=2), "bet 1, call")
    page = visitor.open(f"/table#{visitor.links(env, 'Rae', 'Rex')[0]}")
    page.get_by_role("button", name="Rematch").dispatch_event("click")
    wait_for_move(page, 0)
    page.get_by_role("link", name="People").click()
    expect(page.locator("#skipped")).to_contain_text("Rex has not come")
    expect(page.locator("tbody tr", has_text="Rae")).to_contain_text(
        re.compile("50.0%.*with 1 shared win.*drinks ahead")
    )
    assert counted(visitor, "Rae", "Rex") == [("Rae", 1, 0), ("Rex", 1, 0)]
    for _ in at_both_widths(page):
        expect_readable(page)
