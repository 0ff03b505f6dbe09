"""A browser is sent only what its seat may see."""

import dataclasses
import json
import random

import pytest

import pubzoo
from pubzoo.agents.analysis.outlook import outlook
from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.arena.played import read_games
from pubzoo.envs.episodes.chronicle import Deal
from pubzoo.envs.registry import find_game
from pubzoo.envs.text.scenes import scene_of
from pubzoo.testing import check_twins
from pubzoo.web.coach import judging
from pubzoo.web.coach.policy import Adviser
from pubzoo.web.frames import step_with_outcome
from pubzoo.web.offer import Offer
from pubzoo.web.records.review import review
from pubzoo.web.tables.table import is_forced, seat_view
from tests.helpers import play_randomly, table
from tests.variants import option_sets
from tests.web.site import THREES_FIRST, deal_table


def last_outcome(env):
    if env.chronicle.actions and isinstance(env.chronicle.start, Deal):
        return step_with_outcome(pubzoo.replay(env.record(), -1), env.chronicle.actions[-1])
    return None


def sent(env, seat):
    """The bytes of a seat's message, and whether the table would now move by itself."""
    view = seat_view(env, env.seat_number(seat), told=-20)
    return {"bytes": json.dumps([view, last_outcome(env)]), "forced": is_forced(env.position)}


@pytest.mark.parametrize("name", pubzoo.games())
def test_twin_games_are_sent_alike(name):
    check_twins(name, receives=sent, pairs=4)
    check_twins(name, option_sets(name)[-1], receives=sent, pairs=2, seed=1)


@pytest.mark.parametrize("name", pubzoo.games())
def test_twin_games_get_the_same_hints(name, monkeypatch):
    monkeypatch.setattr(judging, "ROLLOUTS", 0)
    analyser, hinted = find_analyser(table(name).variant), []

    def hint(env, seat):
        if env.position.mover != env.seat_number(seat) or len(env.chronicle.actions) > 12:
            return {}
        hinted.append(seat)
        advice = Adviser(find_player("pretrained", env.variant), env).advise()
        return {"hint": json.dumps([advice, judging.values(analyser, env.position.state)])}

    check_twins(name, receives=hint, pairs=2)
    assert hinted


def whole(steps):
    """What a part of the coach's work finds."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value


@pytest.mark.parametrize("name", pubzoo.games())
def test_twin_games_are_looked_back_on_alike(name, monkeypatch):
    """All that a seat's view is sent: the steps, the outlook, and the marks with their lessons."""
    monkeypatch.setattr(judging, "ROLLOUTS", 0)
    analyser, offer, compared = find_analyser(table(name).variant), Offer(), []

    def looked_back(env, seat):
        number, moves = env.seat_number(seat), len(env.chronicle.actions)
        sent = {"outlook": next(outlook(analyser, env.position.state[None], number)).tolist()} if moves < 20 else {}
        if moves in (1, 6) and isinstance(env.chronicle.start, Deal):
            (played,) = read_games(record := env.record(), env.variant.game.id)
            parts = [whole(part(analyser, played, number)) for part in (judging.seats_outlook, judging.seat_notes)]
            compared.append(moves)
            return sent | {"page": repr([review(record, number, "pretrained", offer), parts])}
        return sent

    check_twins(name, receives=looked_back, pairs=4)
    assert compared or not find_game(name).has_secrets


@pytest.mark.parametrize(("name", "leak"), [("pyramid", "forced"), ("bullshit", "bytes")])
def test_the_twin_test_catches_a_planted_leak(name, leak, monkeypatch):
    game = find_game(name)
    planted = {
        "forced": lambda *seen: dataclasses.replace(game.scene(*seen), open_moves=True),
        "bytes": lambda state, options, viewer: game.scene(state, options, state.layer),
    }
    monkeypatch.setattr(f"pubzoo.envs.{name}.GAME", dataclasses.replace(game, scene=planted[leak]))
    with pytest.raises(AssertionError, match=leak):
        check_twins(name, receives=sent, pairs=20)


@pytest.mark.parametrize("name", pubzoo.games())
def test_moves_said_to_be_open_are_known_to_every_seat(name):
    env, rng = table(name), random.Random(0)
    for step in range(80):
        if env.legal_moves() and scene_of(env.position, env.position.mover).open_moves:
            assert env.resample(rng.choice(env.possible_agents), step).legal_moves() == env.legal_moves()
        play_randomly(env, 1, step)


def test_twin_tables_look_alike_on_the_wire(site, tmp_path):
    """Bo's and Cy's first cards are swapped, and Bo lays that card. Ada must not be able to tell."""
    deck = THREES_FIRST
    swapped = [deck[0], deck[2], deck[1], *deck[3:]]
    heard = {}
    for name, cards in {"one": deck, "two": swapped}.items():
        ada, bo, cy = deal_table(tmp_path, table("bullshit", cards, players=3), "Ada", "Bo", "Cy", name=name)
        plays = [(ada, "lay 3, done"), (bo, "pass"), (cy, "pass"), (bo, f"lay {cards[1][0]}, done"), (cy, "pass")]
        heard[name] = [site.request(f"/api/seats/{ada}")]
        for at, (link, move) in zip([0, 2, 3, 4, 6], plays, strict=True):
            heard[name].append(site.request(f"/api/seats/{ada}/moves", {"at": at + 1, "move": "lay 5"}))
            site.play(link, {"at": at}, move)
            heard[name].append(site.sent(ada))
        heard[name].append(site.request(f"/api/seats/{ada}/hints", {"at": 7, "agent": "expert"}))
        heard[f"Bo at {name}"] = site.sent(bo)
    assert heard["one"] == heard["two"]
    assert heard["one"][-1][0] == 200
    assert heard["Bo at one"] != heard["Bo at two"]


def test_an_unfinished_game_cannot_be_fetched(site, tmp_path):
    (link,) = site.start("bullshit", "Ada", "casual", "casual")
    (journal,) = (tmp_path / "tables").glob("*.jsonl")
    generator = json.loads(journal.read_text().splitlines()[0])["record"]["generator"]
    answers = [site.request(f"/api/{path}")[1].decode() for path in (f"seats/{link}", "records", "people", "games")]
    assert generator not in "".join([link, site.sent(link), *answers])
    assert link.partition(".")[2] not in journal.read_text()
    assert site.ask("records") == []
    for name in (f"{journal.stem}.json", f"tables/{journal.name}", str(journal)):
        assert "no record" in site.refusal("review", {"name": name}, 404)
    assert site.request(f"/static/../../{journal.name}")[0] in (403, 404)


def test_a_link_moves_for_its_own_seat_alone(site, tmp_path):
    ada, bo, _ = deal_table(tmp_path, table("bullshit", players=3), "Ada", "Bo", "Cy")
    turn = site.view(ada)
    assert site.view(bo)["moves"] == []
    assert site.play(bo, turn, status=409) == {"error": "it is not your turn"}
    assert site.refusal(f"seats/{bo}/hints", {"at": 0, "agent": "expert"}, 409) == "it is not your turn"
    for forged in ("dealt." + "f" * 32, "dealt", "other." + ada.partition(".")[2]):
        site.play(forged, turn, status=404)
    assert site.view(ada) == turn


def test_only_a_table_of_agents_can_be_watched(site):
    """A spectator of Blind Man's Bluff sees every forehead."""
    assert len(site.start("blind_mans_bluff", "Ada", "casual")) == 1
    (link,) = site.start("blind_mans_bluff", "casual", "casual")
    assert site.ask(f"seats/{link}")["you"] is None
    assert site.turn(link)["record"]
