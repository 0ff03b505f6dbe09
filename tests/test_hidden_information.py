"""Nothing that a seat receives depends on what it has not seen."""

import dataclasses
import random

import pytest

import pubzoo
from pubzoo.envs.bullshit import view as bullshit_view
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.registry import find_game
from tests.helpers import is_over, play_randomly, received, same_position, table
from tests.soak import audit
from tests.variants import option_sets


def twins(name, options, rng):
    """Two games whose decks differ by a swap."""
    variant = pubzoo.make(name, **options).variant
    deck = [variant.vocabulary["card"][card] for card in variant.game.deck(variant.options)]
    rng.shuffle(deck)
    other, (one, two) = deck.copy(), (rng.randrange(min(len(deck), 12)), rng.randrange(len(deck)))
    other[one], other[two] = other[two], other[one]
    seed = rng.randrange(1000)
    return table(name, deck, seed, **options), table(name, other, seed, **options)


def step_alike(games, seat, rng):
    """Play moves that the seat cannot tell apart, where there are any."""
    overheard = (lambda move: move) if games[0].agent_selection == seat else games[0].variant.game.overheard
    heard = [{overheard(move) for move in game.legal_moves()} for game in games]
    if not heard[0] & heard[1]:
        return False
    chosen = rng.choice(sorted(heard[0] & heard[1]))
    for game in games:
        game.step(rng.choice([action for move, action in game.legal_moves().items() if overheard(move) == chosen]))
    return True


def check_twins(name, options, pairs):
    """While a seat's histories agree, so must all else it gets. Returns the number of positions that differed."""
    rng, differing = random.Random(0), 0
    for _ in range(pairs):
        games = twins(name, options, rng)
        seat = rng.choice(games[0].agents)
        for step in range(80):
            if games[0].history(seat) != games[1].history(seat):
                break
            assert received(games[0], seat) == received(games[1], seat)
            assert same_position(*(game.resample(seat, step) for game in games))
            differing += not same_position(*games)
            if not step_alike(games, seat, rng):
                break
    return differing


@pytest.mark.parametrize("name", pubzoo.games())
def test_twin_games_look_alike(name):
    assert sum(check_twins(name, options, 4) for options in option_sets(name)) > 50


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_resampled_game_is_whole_and_looks_the_same(name):
    rng = random.Random(0)
    for options in option_sets(name):
        env = table(name, seed=rng.randrange(1000), **options)
        for step in range(25):
            seat = rng.choice(env.agents)
            twin = env.resample(seat, step)
            audit(env.variant, twin.position.state[None])
            assert received(twin, seat) == received(env, seat)
            assert same_position(twin.resample(seat, 77), env.resample(seat, 77))
            assert twin.history(seat) == twin.dealt() == []
            audit(env.variant, play_randomly(twin, 15).position.state[None])
            if is_over(env):
                break
            play_randomly(env, 1 + step, step)
        with pytest.raises(ValueError, match="no record"):
            twin.record()


@pytest.mark.parametrize(
    ("name", "swap", "seat", "decisions"),
    [
        ("bullshit", (1, 6), "player_0", 3),
        ("blind_mans_bluff", (0, 30), "player_0", 3),
        ("ninety_nine", (1, 30), "player_0", 1),
        ("pyramid", (1, 6), "player_0", 12),
        ("screw_the_dealer", (0, 1), "player_2", 1),
    ],
)
def test_a_hidden_card_is_not_in_the_history(name, swap, seat, decisions):
    """The twin test takes the history as its measure of what is seen, so this checks the history itself."""
    deck = [rank + suit for suit in "CDHS" for rank in "3456789TJQKA2"]
    other = deck.copy()
    other[swap[0]], other[swap[1]] = other[swap[1]], other[swap[0]]
    games = table(name, deck), table(name, other)
    for _ in range(decisions):
        for game in games:
            game.step(
                max(game.legal_moves().values()) if name == "screw_the_dealer" else min(game.legal_moves().values())
            )
        assert games[0].history(seat) == games[1].history(seat)
    assert any(games[0].history(other) != games[1].history(other) for other in games[0].agents)
    if name != "blind_mans_bluff":  # a spectator sees every forehead
        assert games[0].chronicle.history(SPECTATOR) == games[1].chronicle.history(SPECTATOR)


@kernel
def observe_with_a_peek(state, viewer, view):
    bullshit_view.observe(state, viewer, view)
    view.lying = state.play[state.due] < state.play_size


@pytest.mark.parametrize("leak", ["observation", "text"])
def test_the_twin_test_catches_a_planted_leak(leak, monkeypatch):
    game = find_game("bullshit")
    planted = {"observe": observe_with_a_peek}
    if leak == "text":
        planted = {"scene": lambda state, options, viewer: game.scene(state, options, state.layer)}
    monkeypatch.setattr("pubzoo.envs.bullshit.GAME", dataclasses.replace(game, **planted))
    with pytest.raises(AssertionError, match=leak):
        check_twins("bullshit", {}, 20)


def test_a_seat_shows_no_other_seats_moves():
    env = table("bullshit")
    assert pubzoo.load_agent("random", env, "player_1").seat.legal_moves() == {}
    assert pubzoo.load_agent("random", env, "player_0").seat.legal_moves() == env.legal_moves()
