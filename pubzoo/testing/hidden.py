"""Checks that nothing a seat receives depends on what it has not seen."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pubzoo.envs.core.rng import WORDS
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.registry import GameName, find_game
from pubzoo.testing.playing import audit, dealt, play_randomly, same_position
from pubzoo.testing.variants import OptionSet

TWIN_STEPS = 80
NEAR_THE_TOP = 12

Receives = Callable[[TableEnv, str], Mapping[str, Any]]


def received(env: TableEnv, seat: str) -> dict[str, Any]:
    """All that a seat gets at this moment, but its history."""
    observation = env.observe(seat)
    return {
        "observation": observation["observation"].tobytes(),
        "mask": observation["action_mask"].tobytes(),
        "text": env.text(seat),
        "mover": env.agent_selection,
        "scores": (env.scores(), env.drinks(), env.winners()),
        "info": env.infos[seat],
    }


def _assert_alike(games: Sequence[TableEnv], seat: str, receives: Receives) -> None:
    one, other = (receives(game, seat) for game in games)
    leaks = [key for key in one if one[key] != other[key]]
    assert not leaks, f"{seat}'s {' and '.join(leaks)} depends on what it has not seen, with {games[0].variant.options}"


def _swapped_twins(name: GameName, options: OptionSet, rng: random.Random) -> list[TableEnv]:
    """Two games whose decks differ by a swap, of which one card is soon dealt."""
    plain = dealt(name, options)
    variant, soon = plain.variant, rng.choice([len(plain.dealt()) or 1, NEAR_THE_TOP])
    deck = [variant.vocabulary["card"][card] for card in variant.game.deck(variant.options)]
    rng.shuffle(deck)
    other, seed = deck.copy(), rng.randrange(1000)
    if deck:
        one, two = rng.randrange(min(len(deck), soon)), rng.randrange(len(deck))
        other[one], other[two] = other[two], other[one]
    return [dealt(name, options, seed, cards) for cards in (deck, other)]


def _resampled_twins(name: GameName, options: OptionSet, seat: str, rng: random.Random) -> list[TableEnv]:
    """Two guesses at what a seat cannot know, with the same luck to come. These also vary secrets that are no cards."""
    env = play_randomly(dealt(name, options, rng.randrange(1000)), rng.randrange(TWIN_STEPS // 2), rng.randrange(1000))
    one, other = (env.resample(seat, rng.randrange(2**32)) for _ in range(2))
    other.position.state[:WORDS] = other.chronicle.start[:WORDS] = one.position.state[:WORDS]  # type: ignore[index]
    return [one, other]


def _step_alike(games: list[TableEnv], seat: str, rng: random.Random) -> bool:
    """Play moves that the seat cannot tell apart, where there are any."""
    overheard = (lambda move: move) if games[0].agent_selection == seat else games[0].variant.game.overheard
    one, other = ({overheard(move) for move in game.legal_moves()} for game in games)
    if not one & other:
        return False
    chosen = rng.choice(sorted(one & other))
    for game in games:
        game.step(rng.choice([move for move in game.legal_moves() if overheard(move) == chosen]))
    return True


def check_twins(
    name: GameName, options: OptionSet | None = None, *, receives: Receives = received, pairs: int = 4, seed: int = 0
) -> int:
    """Play pairs of games that differ in hidden things. While a seat's histories agree, so must all that it `receives`.

    Returns the number of positions at which something was really hidden from the seat: cards yet to come do not count.
    """
    rng, options, hiding = random.Random(seed), options or {}, 0
    for pair in range(pairs):
        seat, swapped = rng.choice(dealt(name, options).agents), pair % 2 == 0
        games = _swapped_twins(name, options, rng) if swapped else _resampled_twins(name, options, seat, rng)
        for step in range(TWIN_STEPS):
            if games[0].history(seat) != games[1].history(seat):
                break
            _assert_alike(games, seat, receives)
            guesses = [game.resample(seat, step) for game in games]
            assert same_position(*guesses), f"resample leaves a trace of what {seat} has not seen, with {options}"
            hiding += games[0].dealt() != games[1].dealt() if swapped else not same_position(*games)
            if not _step_alike(games, seat, rng):
                break
    return hiding


def check_secrets(name: GameName, sets: Sequence[OptionSet]) -> None:
    """The twin test for each set of options, and at length for the defaults, with the prompt too."""
    hiding = sum(check_twins(name, options, seed=seed) for seed, options in enumerate(sets))
    hiding += check_twins(name, receives=lambda env, seat: received(env, seat) | {"prompt": env.prompt(seat)}, pairs=20)
    assert hiding or not find_game(name).has_secrets, (
        "no seat was kept from knowing anything, so the twins proved nothing; `tell` each secret only to those who "
        "see it and deal it again in `resample`, or give the Game has_secrets=False"
    )


def check_resampling(name: GameName, sets: Sequence[OptionSet]) -> None:
    """A resampled game is whole, looks the same to its seat, and can be played on."""
    rng = random.Random(0)
    for options in sets:
        env = dealt(name, options, rng.randrange(1000))
        for step in range(25):
            seat = rng.choice(env.agents)
            twin = env.resample(seat, step)
            audit(env.variant, twin.position.state[None])
            _assert_alike([env, twin], seat, received)
            assert same_position(twin.resample(seat, 77), env.resample(seat, 77)), "resample leaves a trace"
            assert twin.history(seat) == twin.dealt() == []
            audit(env.variant, play_randomly(twin, 15).position.state[None])
            if not env.legal_moves():
                break
            play_randomly(env, 1 + step, step)
