"""Several variants of one game that share tables and a network, and variants drawn at random."""

import json
import os
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.game import Game, Levels
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.registry import GameName, find_game
from pubzoo.envs.variant import Variant

MAX_VARIANTS = 20_000
TEST_SET, TEST_SET_SIZE = "test", 50

# A list of options, a number of random ones, the test set's name, or a folder of files.
Variants = Sequence[Mapping[str, Any]] | int | str | os.PathLike[str]


class Mix(Variant):
    """It has the options of its widest member, and the seats of its largest. Zeros pad a narrower one's arrays."""

    def __init__(self, members: Sequence[Variant]) -> None:
        widest = max(members, key=lambda member: member.features)
        for number, member in enumerate(members):
            if cause := _why_apart(member, widest):
                pair = sorted((number, members.index(widest)))
                raise BadInput(f"variants {pair[0]} and {pair[1]} cannot share a network: {cause}")
        vars(self).update(vars(widest.changed(players=max(member.players for member in members))))
        self._members = list(members)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mix, (self._members,)

    @property
    def members(self) -> list[Variant]:
        return self._members

    def changed(self, **options: Any) -> "Mix":
        return Mix([member.changed(**options) for member in self.members])

    def sampled(self, numbers: Sequence[int]) -> "Mix":
        """Some of the members, padded as they are here."""
        sample = Mix([self.members[number] for number in numbers])
        sample.features, sample.actions = self.features, self.actions
        return sample

    @cached_property
    def undealt(self) -> Longs:
        return np.concatenate([member.undealt for member in self.members])

    @cached_property
    def varied(self) -> list[str]:
        own = dict(self.options)
        return [name for name in own if any(getattr(member.options, name) != own[name] for member in self.members)]

    @cached_property
    def in_order(self) -> bool:
        return all(member.in_order for member in self.members)

    def _identity(self) -> str:
        return json.dumps([member.option_values() for member in self.members])


def _why_apart(member: Variant, widest: Variant) -> str | None:
    if member.options.reward != widest.options.reward:
        return f"one pays for the {member.options.reward}, and one for the {widest.options.reward}"
    if member.actions > widest.actions or (member.actions < widest.actions and not member.game.levels):
        return f"one has {member.actions} actions, and one {widest.actions}"
    return None


def _levels(game: Game) -> Levels:
    if not game.levels:
        raise BadInput(f"{game.name} has no random variants or files of them; give a list of its options")
    return game.levels


def _drawn(game: Game, seed: int | str) -> Iterator[dict[str, Any]]:
    draw, rng = _levels(game).draw, random.Random(seed)
    while True:
        yield draw(rng)


def _test_set(game: Game) -> list[dict[str, Any]]:
    return list(islice(_drawn(game, TEST_SET), TEST_SET_SIZE))


def random_variants(name: GameName, count: int, seed: int | str = 0) -> list[dict[str, Any]]:
    """So many dicts of a game's options, all playable. A larger count gives the same ones first.

    `seed="test"` gives the test set, which has 50. No other seed draws one of those.
    """
    game, count = find_game(name), check_range("the number of variants", count, 1, MAX_VARIANTS)
    held_out = _test_set(game)
    if seed == TEST_SET:
        return held_out[: check_range("the number of test variants", count, 1, TEST_SET_SIZE)]
    drawn = _drawn(game, derive_seed(seed, "variants"))  # type: ignore[arg-type]
    return list(islice((options for options in drawn if options not in held_out), count))


def listed(game: Game, variants: Variants, seed: int) -> list[dict[str, Any]]:
    """Whatever names some variants, as a list of options. `seed` draws a number of them."""
    if isinstance(variants, int | np.integer):
        return random_variants(game.id, variants, seed)
    if isinstance(variants, str) and variants == TEST_SET:
        return _test_set(game)
    if isinstance(variants, str | os.PathLike):
        if not os.path.isdir(variants):  # noqa: PTH112 (Path raises on a name that is too long)
            raise BadInput(f"variants must be a number, {TEST_SET!r} or a folder, and there is no folder {variants}")
        files = [file for file in sorted(Path(variants).glob("[!.]*")) if file.suffix.lower() == ".toml"]
        check_range(f"the number of .toml files in {variants}", len(files), 1, MAX_VARIANTS)
        return [{_levels(game).option: file} for file in files]
    if not isinstance(variants, Sequence) or not all(isinstance(options, Mapping) for options in variants):
        raise BadInput(f"variants must be a list of dicts of options, a number or a folder, not {variants!r:.80}")
    check_range("the number of variants", len(variants), 1, MAX_VARIANTS)
    return [{**options} for options in variants]  # type: ignore[dict-item]


def find_variant(name: GameName, options: Mapping[str, Any], variants: Variants | None, seed: int) -> Variant:
    """The game with these options or, with `variants`, a Mix that has each of those laid over them."""
    if variants is None:
        return Variant(name, options)
    game, members = find_game(name), []
    for number, own in enumerate(listed(game, variants, seed)):
        try:
            members.append(Variant(game.id, {**options, **own}))
        except BadInput as error:
            raise BadInput(f"variant {number}: {error}") from None
    return Mix(members)
