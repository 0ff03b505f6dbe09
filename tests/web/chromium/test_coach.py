"""The coach: its pages, and that its answers show no hidden card."""

import json
import re
import time

import pytest

import pubzoo
from pubzoo.arena.journal import Journal, JournalGame
from pubzoo.envs.core.files import CONFIGS, read_json, read_toml
from pubzoo.evaluate.advice.game_notes import read_notes
from pubzoo.evaluate.people import people
from tests.helpers import ROOT, play, play_randomly, table
from tests.web.chromium.visiting import (
    DESKTOP,
    at_both_widths,
    expect,
    expect_apart,
    expect_in_view,
    expect_readable,
    press,
    reach,
    wait_for_move,
)
from tests.web.site import THREES_FIRST, running

pytestmark = pytest.mark.slow

REMEMBERS = f"{ROOT / 'tests' / 'web' / 'bots.py'}:TakesTurns"


@pytest.fixture(scope="module")
def browser_and_site(browser_and_site, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pubzoo.web.coach.client.NICENESS", 0)  # or it would give way to the other tests too
        with running(tmp_path_factory.mktemp("coached"), [REMEMBERS], coach=True) as site:
            yield browser_and_site[0], site


def una_at(seat):
    return ["Una" if other == seat else "pretrained" for other in range(4)]


def from_position(game, position, **options):
    env = pubzoo.make(game, **options)
    env.reset(seed=0, options={"position": position})
    return env


def expect_analysed(page):
    expect(page.locator("#outlook polyline").first).to_be_attached()
    expect(page.locator("#studying")).to_be_empty()


def go_to(page, move):
    page.locator("#slider").fill(str(move))
    expect(page.locator("#count")).to_contain_text(f"{move} of")


def figures(page, selector):
    """Call once the page is known to show them."""
    texts = page.locator(selector).all_inner_texts()
    return [float(re.search(r"[\d.]+", text)[0]) * (-1 if re.search("−|behind", text) else 1) for text in texts]


def test_a_game_ends_with_a_habit_and_lessons_that_people_sums(visitor):
    records, paths, page = visitor.site.records, [], None
    for seed in range(2):
        env = play_randomly(from_position("four_pints", {"round": 4, "beers_to_draw": 2}), 5000, seed)
        page = visitor.open(f"/table#{visitor.links(env, 'Wyn', 'pretrained', REMEMBERS, 'Val')[0]}")
        expect(page.locator(".legend")).to_contain_text("A cost is how far a move falls below the best")
        paths.append(records / page.get_attribute("#look-back", "href").partition("#")[2].partition("?")[0])
    marked = [read_notes(path, read_json(path)["checksum"]).seats[0].costly for path in paths]
    worst = max(marked[1], key=lambda mistake: mistake.loss)
    lessons = page.locator(".lessons li")
    expect(lessons).to_have_count(min(len(marked[1]), 3))
    expect(lessons.first).to_contain_text(f"cost {100 * worst.loss:.1f} percentage points of chance to win")
    expect(page.locator(".habit")).to_have_text(re.compile(r"^Wyn .+: (once|\d+ times) in this game, at a cost of"))
    expect(page.locator(".legend")).to_contain_text(re.compile("against pretrained.* stands in for .*TakesTurns, Val"))
    expect(page.locator(".name", has_text="TakesTurns").first).to_have_text("web/bots.py:TakesTurns")
    expect(page.locator("#advice")).not_to_contain_text("all your choices")
    for _ in at_both_widths(page):
        expect_in_view(page, ".habit, #ending *, .near .score")
        expect_readable(page)

    board = visitor.open("/people", DESKTOP)
    expect(board.locator("#person")).to_contain_text("Wyn")
    board.select_option("#person", "Wyn")
    expect(board.locator("tbody tr").first).to_contain_text("percentage points of chance to win, in 2 games")
    expect(board.locator(".habits h2")).to_have_text("Wyn's costliest habits in 4 Pints over 2 games")
    found = people(records)
    (habits,) = (own.habits for own in found.habits if own.person == "Wyn")
    assert sum(habit.loss for habit in habits) == pytest.approx(sum(one.loss for game in marked for one in game) / 2)
    expect(board.locator(".habits li").first).to_contain_text(habits[0].text[1:])
    loss = next(result.loss for result in found.results if result.person == "Wyn")
    assert loss == pytest.approx(pubzoo.review("four_pints", "Wyn", records=paths).loss)
    for _ in at_both_widths(board):
        expect_readable(board)

    lessons.first.get_by_text("Practise from here").click()
    expect(page.locator(f"#choices [data-move='{worst.best}']")).to_be_visible()
    wait_for_move(page, worst.move)
    practice = JournalGame(Journal(records, page.url.partition("#")[2].partition(".")[0]))
    assert practice.taken_over == worst.move and practice.sitters[2].name == REMEMBERS


def test_a_lesson_shows_the_hand_and_the_total(visitor):
    env = reach("ninety_nine", "king nobody")
    mover, hand = env.position.mover, env.text(env.agent_selection)
    play(env, "drink")
    name = visitor.save(env)
    while (study := visitor.site.ask("study", {"name": name, "seat": mover}))["done"] < 1:
        assert not study["failure"]
        time.sleep(0.05)
    situation = " ".join(study["notes"]["costly"][-1]["situation"])
    total, cards = re.search(r"Total: (\d+)\. You held: (.*)\.$", situation).groups()
    assert f"Total: {total}" in hand and cards.replace(",", "") in hand


@pytest.mark.parametrize("name", pubzoo.games())
def test_all_figures_are_of_that_move_and_marks_agree_with_the_values(visitor, name):
    env = play_randomly(table(name), 5)
    seat = pubzoo.replay(env.record(), 0).position.mover
    page = visitor.look_back(env, *una_at(seat), place=f"view={seat}", size=DESKTOP)
    expect_analysed(page)
    expect(page.locator("#scale")).to_contain_text("as Una saw it")
    seen = set()
    for move in range(len(env.chronicle.actions)):
        go_to(page, move)
        if pubzoo.replay(env.record(), move).position.mover == seat:
            expect(page.locator(".advice li").first).to_have_class(re.compile("best"))
            marks = page.locator(f".mark.costly[title^='Move {move}:']")
            expect(page.locator(".advice .played .costs")).to_have_count(marks.count())
            assert all(cost >= 0.05 for cost in figures(page, ".costs"))
            worth = figures(page, ".advice li > :nth-child(2)")
            assert min(worth) - 0.11 <= figures(page, ".near .outlook")[0] <= max(worth) + 0.11
        expect(page.locator(".outlook")).to_have_text([re.compile("% to win|drinks (ahead|behind)")] * 4)
        seen.add(shown := tuple(figures(page, ".outlook")))
        assert sum(shown) == (pytest.approx(0, abs=0.05) if name == "blind_mans_bluff" else pytest.approx(100))
    assert len(seen) > 1
    for _ in at_both_widths(page):
        go_to(page, 1)
        go_to(page, 0)
        expect_readable(page)
        expect_apart(page, "#scale", ".graph")
        expect_in_view(page, ".advice .played, .near .place, .graph, .timeline > button")


def test_a_seats_figure_moves_on_after_its_fold(visitor):
    env = play(table("blind_mans_bluff", "2C KC 3C 4C"), "bet 6, fold, call, call")
    page = visitor.look_back(env, *una_at(1), place="view=1&move=1")
    expect_analysed(page)
    expect(page.locator(".headings")).to_contain_text("drinks ahead at the end")
    expect(page.locator(".near .outlook")).to_contain_text("ahead")
    go_to(page, 2)
    expect(page.locator(".near .outlook")).to_contain_text("drinks behind")


def bullshit_twin(card, other):
    hands = [list("5926") * 3, [other, *"?" * 18], 20, [card]]
    return play(from_position("bullshit", {"mover": 3, "hands": hands, "due": "7"}), f"lay {card}, call")


@pytest.mark.parametrize(
    "twins",
    [
        lambda: [bullshit_twin("K", "7"), bullshit_twin("7", "K")],
        lambda: [play(table("blind_mans_bluff", f"{own} 8C 9C TC"), "bet 2, call, call, call") for own in ("2C", "AC")],
    ],
    ids=["bullshit", "blind_mans_bluff"],
)
def test_a_seats_view_of_twin_games_is_the_same_until_the_cards_turn(visitor, twins):
    envs = twins()
    first, second = (visitor.look_back(env, *una_at(0), place="view=0&policy=") for env in envs)
    for move in range(len(envs[0].chronicle.actions)):
        for page in first, second:
            expect_analysed(page)
            go_to(page, move)
            expect(page.locator("#advice")).to_contain_text(re.compile("A cost is|Only this seat's"))
        for part in "#board", "#advice", "#next", "aside":
            expect(second.locator(part)).to_have_text(first.text_content(part))
    for page in first, second:
        page.select_option("#viewer", "")
        expect(page.locator("#scale")).to_contain_text("with all cards known")
        go_to(page, 1)
    expect(second.locator(".near .outlook")).not_to_have_text(first.text_content(".near .outlook"))


def test_marks_are_explained_and_jumped_between_and_dropped_requests_are_made_again(visitor):
    for path in "study", "values":
        visitor.context.route(f"**/api/{path}", lambda route: route.abort(), times=1)
    env = play(table("bullshit", THREES_FIRST), "lay 2, done, pass, pass, pass, lay K, done, pass, pass, pass")
    page = visitor.look_back(play_randomly(env, 10), *una_at(0), size=DESKTOP)
    expect_analysed(page)
    expect(page.locator("#scale")).to_contain_text("▲ costly choice○ lie")
    expect(page.locator(".mark.lie").first).to_have_attribute("title", "Move 7: a lie by pretrained 1")
    titles = page.locator(".mark").evaluate_all("all => all.map((mark) => mark.title)")
    for at in sorted({int(title.split()[1][:-1]) for title in titles} - {0})[:3]:
        page.keyboard.press("n")
        expect(page.locator("#count")).to_have_text(f"{at} of 20")
    page.locator(".mark.lie").first.dispatch_event("click")
    expect(page.locator("#advice")).to_contain_text(re.compile("from what pretrained 2 knew.*a lie is"))
    expect(page.locator(".headings")).not_to_contain_text("chance to win")
    page.select_option("#viewer", "0")
    expect(page.locator(".place .back")).to_have_count(3)
    expect(page.locator(".mark:not([title$=Una]), .belief")).to_have_count(0)


def test_a_decided_game_says_so_and_ranks_by_score(visitor):
    env = reach("pyramid", "rides the bus", 60)
    page = visitor.sit(env, *una_at(env.position.mover))
    page.click("#hint")
    expect(page.locator(".decided")).to_contain_text("as good as decided")
    expect(page.locator(".headings")).to_contain_text("drinks ahead at the end")
    leads = figures(page, ".advice li > :nth-child(3)")
    assert leads == sorted(leads, reverse=True)
    expect(page.locator(".costs")).to_have_count(0)
    expect_readable(page)


def test_a_hint_knows_who_sits_there_and_the_best_move_stands_out(visitor):
    """Bob's last card is a certain lie. Ada must call it, since `frog` seldom would."""
    position = {"mover": 0, "layer": 3, "hands": [list("77772"), 20, 26, 0], "due": "7", "claim": 1}
    page = visitor.sit(from_position("bullshit", position), "Ada", "frog", "frog", "Bob")
    page.select_option("#adviser", "pretrained")
    page.keyboard.press("?")
    expect(page.locator(".legend")).to_contain_text(re.compile("against 2 × frog and the crowd.* stands in for Bob"))
    expect(page.locator(".headings")).to_have_text("chance to wincost, in % pointspretrained plays it")
    expect(page.locator(".advice .best")).to_contain_text("call")
    expect(page.locator(".advice li:has(.costs)")).to_contain_text("pass")
    expect(page.locator(".advice .best")).to_have_css("background-color", "rgb(35, 112, 79)")
    expect_in_view(page, ".advice li, .status, #choices button")
    press(page, "pass")
    expect(page.locator(".advice")).to_have_count(0)


def test_a_hint_that_waits_for_learning_outlasts_a_change_of_policy(visitor):
    page = visitor.sit(table("four_pints"))
    page.route("**/values", lambda route: route.fulfill(status=202, json={"unfinished": 0.5, "learning": True}))
    page.click("#hint")
    expect(page.locator("#advice")).to_contain_text("learning")
    page.select_option("#adviser", "expert")
    page.unroute("**/values")
    expect(page.locator(".headings")).to_have_text(re.compile("chance to win.*expert plays it"))


def test_ones_own_list_gets_hints_and_its_card_with_no_learning(visitor):
    cards = read_toml(CONFIGS / "four_pints_cards.toml")
    cards["beers"][0] |= {"name": "Pils", "price": 2}
    learning = []
    visitor.context.on("response", lambda got: got.status == 202 and learning.append(got.url))
    (link,) = visitor.site.start("four_pints", "Una", "general:1", "general:1", cards=cards)
    page = visitor.open(f"/table#{link}")
    page.click("#hint")
    expect(page.locator(".legend")).to_contain_text("against 2 × general:1")
    assert not learning
    page.click("#card")
    expect(page.locator("dialog li").first).to_contain_text(re.compile("draw|stop", re.I))
    expect(page.locator("dialog")).to_contain_text("general:1")
    expect_in_view(page, "dialog")
    page.get_by_role("button", name="Close", exact=True).click()
    expect(page.locator("dialog")).to_have_count(0)


def test_twin_games_get_the_same_values_and_taking_them_is_a_hint(visitor):
    """Bob's and Cat's first cards are swapped, and Bob lays that card: true in one game, and a lie in the other."""
    site, answers = visitor.site, []
    for first_cards in ["4C 3C 5C", "4C 5C 3C"]:
        deck = first_cards.split() + THREES_FIRST[3:]
        env = play(table("bullshit", deck), f"lay 2, done, pass, pass, pass, lay {deck[1][0]}, done, pass, pass")
        ada, bob, *_ = visitor.links(env)
        answers.append(site.request(f"/api/seats/{ada}/values", {"at": 9}))
        assert site.refusal(f"seats/{bob}/values", {"at": 9}, 409) == "it is not your turn"
        for path, asked in [("study", {}), ("values", {"move": 0}), ("practice", {"move": 0, "person": "Ada"})]:
            assert "no record" in site.refusal(path, asked | {"name": f"{ada.partition('.')[0]}.json"}, 404)
        assert JournalGame(Journal(site.records, ada.partition(".")[0])).hints == {9}
    assert answers[0] == answers[1] and 0 < json.loads(answers[0][1])["beliefs"]["lie"] < 1


def test_search_waits_for_the_coach_to_learn_new_options(visitor):
    (link,) = visitor.site.start("blind_mans_bluff", "Una", "search", max_bet=3)
    page = visitor.open(f"/table#{link}")
    assert visitor.site.finish(link)["record"]
    expect(page.locator("#advice h2").last).to_contain_text("costl")


def test_the_values_follow_a_position_and_it_is_shared(visitor):
    page = visitor.open("/position#game=four_pints-v0&bar=Lager+Ale+Stout+IPA&centre=2+1&against=pretrained", DESKTOP)
    expect(page.locator(".advice li")).to_have_count(len(["draw", "pass", "buy Lager", "buy Ale"]))
    page.fill("[name=centre]", "£5, £2")
    expect(page.locator(".advice li")).to_have_count(6)
    page.select_option("#game", "bullshit-v0")
    page.fill("[name=hands]", "7 7 7 K / 9 cards")
    page.select_option("#against", "people")
    expect(page.locator("#advice")).to_contain_text(re.compile("a lie is 100.0% likely.*against the crowd"))
    shared = visitor.open(page.input_value("#link"))
    expect(shared.locator("#advice")).to_have_text(page.text_content("#advice"))
    expect(shared.locator(".near .pip")).to_have_text(["7", "7", "7", "K"])
    expect_in_view(shared, ".advice li, .status")
    shared.click("#practise")
    expect(shared.locator("[data-move=call]")).to_be_visible()
    expect(shared.locator("#practice")).to_be_visible()
