"""Nothing that a seat receives depends on what it has not seen."""

import dataclasses

import pytest

import pubzoo
from pubzoo.envs.core.cards import rank_of
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.table import left_of
from pubzoo.envs.registry import find_game, game_ids
from pubzoo.testing import check_resampling, check_twins
from tests.helpers import table
from tests.variants import option_sets

# Something that each game hides from the viewer, as a number.


@kernel
def a_lie(state, viewer):
    return state.play[state.due] < state.play_size


@kernel
def own_card(state, viewer):
    return state.players[viewer].rank


@kernel
def a_neighbours_hand(state, viewer):
    return state.players[left_of(state.table, viewer)].hand.bits % 1009


@kernel
def the_dealers_card(state, viewer):
    return rank_of(state.card)


@kernel
def a_neighbours_trait(state, viewer):
    return state.players[left_of(state.table, viewer)].traits[0]


@kernel
def the_cans_limit(state, viewer):
    return state.can.limit


@kernel
def the_next_card(state, viewer):
    return state.quiz.deck.cards[max(state.quiz.deck.left - 1, 0)]


@kernel
def the_next_purchase(state, viewer):
    return state.purchase_deck.cards[max(state.purchase_deck.left - 1, 0)]


SECRETS = [
    ("bullshit", a_lie),
    ("blind_mans_bluff", own_card),
    ("ninety_nine", a_neighbours_hand),
    ("pyramid", a_neighbours_hand),
    ("screw_the_dealer", the_dealers_card),
    ("kings", a_neighbours_trait),
    ("kings", the_cans_limit),
]
ONLY_THE_DECK = [("four_pints", the_next_purchase), ("red_or_black", the_next_card), ("ride_the_bus", the_next_card)]


def plant(monkeypatch, name, **changes):
    monkeypatch.setattr(f"pubzoo.envs.{name}.GAME", dataclasses.replace(find_game(name), **changes))


@pytest.mark.parametrize("name", game_ids())
def test_twin_games_look_alike(name):
    hiding = sum(check_twins(name, options, seed=seed) for seed, options in enumerate(option_sets(name)))
    assert find_game(name).has_secrets == (find_game(name).name in dict(SECRETS))
    assert hiding > 50 if find_game(name).has_secrets else hiding == 0


@pytest.mark.parametrize("name", game_ids())
def test_a_resampled_game_is_whole_and_looks_the_same(name):
    check_resampling(name, option_sets(name))
    with pytest.raises(ValueError, match="no record"):
        table(name).resample("player_0", 0).record()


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


@pytest.mark.parametrize(("name", "secret"), SECRETS + ONLY_THE_DECK)
def test_the_twin_test_catches_a_leak_planted_in_the_observation(name, secret, monkeypatch):
    @kernel
    def peek(state, viewer, view):
        view.clock = secret(state, viewer)

    plant(monkeypatch, name, observe=peek)
    with pytest.raises(AssertionError, match="observation depends"):
        check_twins(name, pairs=20)


@pytest.mark.parametrize("name", dict(SECRETS))
def test_the_twin_test_catches_a_leak_planted_in_the_text(name, monkeypatch):
    scene = find_game(name).scene
    plant(monkeypatch, name, scene=lambda state, options, viewer: scene(state, options, (viewer + 1) % options.players))
    with pytest.raises(AssertionError, match="text depends"):
        check_twins(name, pairs=20)


def test_a_seat_shows_no_other_seats_moves():
    env = table("bullshit")
    assert pubzoo.load_agent("random", env, "player_1").seat.legal_moves() == {}
    assert pubzoo.load_agent("random", env, "player_0").seat.legal_moves() == env.legal_moves()
