"""A game's kinds of choice and its facts: those that it offers, or else those that its moves and its view name."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from pubzoo.agents.analysis.hooks import verb
from pubzoo.agents.cards.words import Advice, Fact, Kind, Way
from pubzoo.agents.house_rules import agents_module
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.records import Bools, Record
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant

PROBE_TABLES, PROBE_STEPS = 16, 512
UNCOUNTED = "clock"  # the share of `max_steps` used, which no player keeps track of


class NoSuchChoice(BadInput):
    """The game, with these options, never offers the choice that a card is wanted for."""


def advice_of(game: Game) -> Advice:
    return getattr(agents_module(game), "ADVICE", Advice())


def by_place(move: str, seats: list[str]) -> str:
    """With a seat's place for its name, so that it means the same to every mover. `seats` start with the mover."""
    places = {seat: f"(the seat {place} to the left)" if place else "(oneself)" for place, seat in enumerate(seats)}
    return " ".join(places.get(word, word) for word in move.split(" "))


def _at(path: tuple[Any, ...], views: Any) -> Any:
    for step in path:
        views = views[step] if isinstance(step, str) else views[:, step]
    return views


def _fields(record: type[Record], path: tuple[Any, ...] = ()) -> Iterator[Fact]:
    for name, (element, field) in record.declared.items():
        for index in np.ndindex(field.shape):
            if issubclass(element, Record):
                yield from _fields(element, (*path, name, *index))
            elif name != UNCOUNTED:
                whole = (*path, name, *index)
                words = "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in whole)[1:]
                meaning = [f"{re.sub(r'[0-9]+]', ']', words)}: {field.meaning}."] if field.meaning else []
                yield Fact(f"{words} is {{}}", functools.partial(_at, whole), step=None, meaning=meaning)


def _probe(variant: Variant) -> tuple[Bools, dict[int, list[str]]]:
    """From random play: which actions are legal together, [actions, actions], and the names that each goes by."""
    tables, game = Batch(variant, many_seeded(0, PROBE_TABLES)), variant.game
    together, contexts = np.zeros((variant.actions, variant.actions)), defaultdict(set)
    for _ in range(PROBE_STEPS):
        masks = tables.masks.astype(float)
        together += masks.T @ masks
        for state, mask in zip(np.asarray(variant.named(tables.states)), masks, strict=True):
            contexts[int(game.move_context(state))].update(mask.nonzero()[0].tolist())
        tables.step(tables.random_actions())
    names = defaultdict(list)
    for context, actions in sorted(contexts.items()):
        for action in actions:
            names[action].append(by_place(variant.named_moves(0, context)[action], variant.seat_names))
    return together > 0, {action: list(dict.fromkeys(own)) for action, own in sorted(names.items())}


@functools.cache
def _kinds_by_name(game: Game, options: str) -> list[Kind]:
    """One kind for verbs that are legal together, and one for the moves of a verb that has several."""
    together, names = _probe(Variant(game.id, json.loads(options)))
    by_verb = defaultdict(list)
    for action, own in names.items():
        by_verb["/".join(sorted(set(map(verb, own))))].append(action)
    verbs = sorted(by_verb)
    meet = [[together[np.ix_(by_verb[one], by_verb[other])].any() for other in verbs] for one in verbs]
    count, groups = connected_components(np.array(meet))
    kinds = []
    for group in range(count):
        if len(own := [name for name, its in zip(verbs, groups, strict=True) if its == group]) > 1:
            kinds.append(Kind(" or ".join(own), [Way(f"play {name}", by_verb[name]) for name in own]))
    for name, actions in by_verb.items():
        if together[np.ix_(actions, actions)].sum() > len(actions):
            kinds.append(Kind(name, [Way(f"play {'/'.join(names[action])}", [action]) for action in actions]))
    return kinds


def kinds_of(variant: Variant) -> dict[str, Kind]:
    """By name, with the default first."""
    game = variant.game
    kinds = advice_of(game).kinds or _kinds_by_name(game, json.dumps(variant.option_values()))
    return {kind.name: kind for kind in kinds}


def find_kind(variant: Variant, name: str | None) -> Kind:
    if not (kinds := kinds_of(variant)):
        raise NoSuchChoice(f"{variant.game.name} has no choice to explain with these options")
    if name is not None and not (isinstance(name, str) and name in kinds):
        raise BadInput(f"{variant.game.name} has no kind of choice {name!r:.80}; choose from: {', '.join(kinds)}")
    kind = kinds[name or next(iter(kinds))]
    return kind if kind.facts else replace(kind, facts=list(_fields(variant.game.view)))
