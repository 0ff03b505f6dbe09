"""The PettingZoo AEC driver, for every game."""

import copy
import operator
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import AECEnv

from pubzoo.envs.core.cache import compiling_ahead
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_flag, check_range, unknown
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.records import Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import WORDS, seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.batch import take_snapshot
from pubzoo.envs.drivers.bounds import feature_space
from pubzoo.envs.episodes.chronicle import Chronicle, Deal
from pubzoo.envs.episodes.position import Position, compile_first_calls, resampling_seed
from pubzoo.envs.episodes.record import make_record, read_record
from pubzoo.envs.registry import GameName
from pubzoo.envs.text.prompt import rules_text, seat_prompt
from pubzoo.envs.text.scenes import table_text
from pubzoo.envs.variant import LARGEST_FEATURE, Variant

RENDER_MODES = ["human", "ansi", "rgb_array"]
RESET_OPTIONS = ("first", "deck", "position")
_UNSTACKED = np.zeros(0, np.int8)

Observation = dict[str, np.ndarray]


class TableEnv(AECEnv[str, Any, Any]):
    """One table. `render` shows it as `viewer` sees it, or as a spectator does.

    Calls that only read, such as `observe`, `history` and `resample`, may be made from several threads at once.
    """

    def __init__(
        self, variant: Variant, render_mode: str | None = None, viewer: str | None = None, tight_bounds: bool = True
    ) -> None:
        if render_mode is not None and str(render_mode) not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.variant = variant
        self.render_mode = render_mode
        self.tight_bounds = check_flag("tight_bounds", tight_bounds)
        self.metadata = {
            "name": variant.game.id.replace("-", "_"),
            "render_modes": RENDER_MODES,
            "render_fps": 1,
            "is_parallelizable": False,
        }
        self.possible_agents = list(variant.seat_names)
        self.agents: list[str] = []
        self._seats = {name: seat for seat, name in enumerate(self.possible_agents)}
        self._nothing = dict.fromkeys(self.possible_agents, 0.0)
        self._viewer = SPECTATOR if viewer is None else self.seat_number(viewer)
        self._position = Position(variant)
        self._chronicle: Chronicle | None = None
        self._mirrored: Ints | None = None

    # Spaces are made on first use: most copies from `resample` never need them.
    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Space]:  # type: ignore[override]
        mask = (0, 1, (self.variant.actions,), np.int8)
        features = feature_space(self.variant, self.tight_bounds)
        return {
            name: spaces.Dict(observation=copy.deepcopy(features), action_mask=spaces.Box(*mask))
            for name in self.possible_agents
        }

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Space]:  # type: ignore[override]
        return {name: spaces.Discrete(self.variant.actions) for name in self.possible_agents}

    @cached_property
    def state_space(self) -> spaces.Box:
        return spaces.Box(-LARGEST_FEATURE, LARGEST_FEATURE, (self.variant.state_size,), np.float32)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def seat_number(self, agent: str) -> int:
        if not isinstance(agent, str) or agent not in self._seats:
            raise unknown("seat", agent, self.possible_agents)
        return self._seats[agent]

    @property
    def chronicle(self) -> Chronicle:
        if self._chronicle is None:
            raise BadInput(self._why_nobody_is_seated())
        if self._mirrored is not None:
            known = self._chronicle.actions
            known += self._mirrored[len(known) : self._position.table.steps].tolist()
        return self._chronicle

    def _why_nobody_is_seated(self) -> str:
        if self._chronicle is None:
            return "there is no game yet: call reset() first"
        return "the game is over and every seat has left: call reset()"

    @property
    def position(self) -> Position:
        """The whole position, hidden cards included. For analysis, never for agents."""
        if self._chronicle is None:
            raise BadInput(self._why_nobody_is_seated())
        return self._position

    @property
    def mover(self) -> int:
        """The number of the seat that is to move, or NOBODY."""
        return self._position.mover

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game. `options` may fix the `first` seat and the top of the `deck`, or state a `position`.

        A position is a dict in the game's own words, or the path of a TOML file with those keys.
        """
        first, stacked, setup, options = NOBODY, _UNSTACKED, None, _reset_options(options)
        if "first" in options:
            first = check_range("first", options["first"], 0, self.variant.players - 1)
        if "deck" in options:
            stacked = self.variant.stacked_cards(options["deck"])
        if "position" in options:
            setup, first = self.variant.stated_position(options["position"], first), NOBODY
        goes_on = seed is None and self._chronicle is not None
        self.start(Deal(self._position.state[:WORDS].copy() if goes_on else seeded(seed), first, stacked, setup))

    def start(self, deal: Deal) -> None:
        chronicle = Chronicle(self.variant, deal)
        if deal.setup:  # apart, since it may be refused half-way
            self._position = chronicle.opening()
        else:
            deal.lay_out(self._position)
        self._seat_everyone(chronicle)
        if self.render_mode == "human":
            self.render()

    def _seat_everyone(self, chronicle: Chronicle) -> None:
        self._chronicle = chronicle
        self.agents = list(self.possible_agents)
        self.rewards = self._nothing.copy()
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in self.agents}
        self.agent_selection = self.possible_agents[self._position.mover]
        if self._position.mover == NOBODY:
            self._end_game()

    def _end_game(self) -> None:
        truncated = bool(self._position.table.truncated)
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.agent_selection = self.agents[0]

    def step(self, action: Any) -> None:
        """Play a move, by its number or its name. A seat that is terminated or truncated plays None."""
        if not self.agents:
            raise IllegalMove(self._why_nobody_is_seated())
        position, agent = self._position, self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._leave(action)
            return
        position.play(number := self.action_number(action))
        self._chronicle.actions.append(number)  # type: ignore[union-attr]
        owed, rewards = self._cumulative_rewards, position.rewards.tolist()
        owed[agent] = 0.0
        if any(rewards):
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            for name, reward in self.rewards.items():
                owed[name] += reward
        else:
            self.rewards = self._nothing.copy()
        if position.mover == NOBODY:
            self._end_game()
        else:
            self.agent_selection = self.possible_agents[position.mover]
        if self.render_mode == "human":
            self.render()

    def action_number(self, action: Any) -> int:
        """That of a legal move, which is given by its number or its name."""
        try:
            number = operator.index(action)
        except TypeError:
            number = self.legal_moves().get(action, -1) if isinstance(action, str) else -1
        if not (0 <= number < len(self._position.mask) and self._position.mask[number]):
            moves = ", ".join(f"{name} ({number})" for name, number in self.legal_moves().items())
            raise IllegalMove(f"{self.agent_selection} cannot play {action!r:.80}; its legal moves: {moves}")
        return number

    def mirror(self, state: Longs, observation: Floats, mask: Mask, actions: Ints) -> None:
        """Show a game that is played elsewhere, in these arrays. It is then told only of each new mover."""
        self._position.share(state, observation, mask)
        self._mirrored = actions

    def follow(self, mover: int) -> None:
        self._position.mover, self.agent_selection = mover, self.possible_agents[mover]

    def _leave(self, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, made short by the fact that no game goes on without one of its seats."""
        if action is not None:
            raise IllegalMove("the game is over: each seat's last action is None, and then comes reset()")
        agent = self.agent_selection
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self._cumulative_rewards[agent], self.infos[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]
        if self._position.mover != NOBODY:  # a wrapper has cut the game short
            self.truncations.update({name: True for name in self.agents if not self.terminations[name]})

    def observe(self, agent: str) -> Observation:
        """`observation`, float32 [features], and `action_mask`, int8 [actions], all zero unless the seat is to move."""
        position = self._position
        if isinstance(agent, str) and self._seats.get(agent) == position.mover:
            return {"observation": position.observation.copy(), "action_mask": position.mask.copy()}
        observation = self.position.observe(self.seat_number(agent))
        return {"observation": observation, "action_mask": np.zeros(len(position.mask), np.int8)}

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self.chronicle  # noqa: B018 (raises before the first reset)
        return super().agent_iter(max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise BadInput(self._why_nobody_is_seated())
        agent = self.agent_selection
        observation, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return observation, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def legal_moves(self) -> dict[str, int]:
        """The mover's legal moves by name, with their action numbers."""
        return self.position.legal_moves()

    def scores(self) -> dict[str, int]:
        """Each seat's score. The highest wins."""
        return dict(zip(self.possible_agents, self.position.table.scores.tolist(), strict=False))

    def drinks(self) -> dict[str, int]:
        """What each seat has drunk."""
        return dict(zip(self.possible_agents, self.position.table.drinks.tolist(), strict=False))

    def winners(self) -> list[str]:
        """Who won, or who leads."""
        return [self.possible_agents[seat] for seat in self.position.wins().nonzero()[0]]

    def view(self, agent: str) -> dict[str, Any]:
        """A seat's observation as named fields."""
        return self.variant.named_view(self.observe(agent)["observation"])

    def decode(self, vector: Floats) -> dict[str, Any]:
        """A stored observation as named fields."""
        return self.variant.decode(vector)

    def history(self, agent: str) -> list[str]:
        """All that this seat has seen, in order: its information state."""
        return self.chronicle.history(self.seat_number(agent))

    def text(self, agent: str) -> str:
        """The table as this seat sees it now."""
        return table_text(self.position, self.seat_number(agent))

    def rules_text(self) -> str:
        """The rules and the goal, for these options."""
        return rules_text(self.variant)

    def prompt(self, agent: str) -> str:
        """All that a language model needs in this seat: the rules, what it has seen, the table, and its moves."""
        return seat_prompt(self.position, self.chronicle, self.seat_number(agent))

    def dealt(self) -> list[str]:
        """Every card taken off a deck so far, hidden or not. For analysis, never for agents."""
        return self.chronicle.dealt()

    def resample(self, agent: str, seed: int | None = None) -> "TableEnv":
        """A playable copy in which all that this seat cannot know is dealt again."""
        position = self.position.resampled(self.seat_number(agent), seeded(resampling_seed(seed)))
        return playing_on(position, self.tight_bounds)

    def state(self) -> Floats:
        """Every number of the position but the generator, for centralised critics: float32 [state_size], unscaled."""
        return self.variant.flatten_states(self.position.state[None])[0]

    def snapshot(self) -> Longs:
        """int64 [1, n]: the whole game, its luck included, for a batch's `restore`. Repeat it for many tables."""
        return take_snapshot(self.variant, self.position.state[None], np.zeros(1, np.int64))

    def record(self) -> dict[str, Any]:
        """The game so far as JSON data, for `pubzoo.replay`."""
        return make_record(self.chronicle)

    def render(self) -> Any:
        """Text for "ansi", or uint8 [720, 960, 3] for "rgb_array". "human" prints the text."""
        if self.render_mode is None:
            logger.warn("render() shows nothing, since the environment was made without a render_mode")
        return render(self.position, self._viewer, self.render_mode, self.chronicle)

    def close(self) -> None:
        """There is nothing to release."""


def playing_on(position: Position, tight_bounds: bool = True) -> TableEnv:
    """An environment whose game, and history, start at this position."""
    env = TableEnv(position.variant, tight_bounds=tight_bounds)
    env._position = position
    env._seat_everyone(Chronicle(position.variant, position.state.copy()))
    return env


def _reset_options(options: Any) -> dict[str, Any]:
    """Those that are set. PettingZoo's API test sends {"options": 1}, and wants it taken."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise BadInput(f"options must be a dict, not {options!r:.80}")
    for key, value in options.items():
        if key not in RESET_OPTIONS and not (key == "options" and isinstance(value, int)):
            raise unknown("option of reset", key, RESET_OPTIONS)
    return {key: value for key, value in options.items() if value is not None}


def render(position: Position, viewer: int, mode: str | None, chronicle: Chronicle | None = None) -> Any:
    if mode == "rgb_array":
        from pubzoo.envs.text.picture import draw_table  # importing pubzoo loads no drawing library

        return np.array(draw_table(position, viewer, chronicle))
    if mode == "ansi":
        return table_text(position, viewer)
    if mode == "human":
        print(table_text(position, viewer), end="\n\n")
    return None


def make(
    name: GameName,
    render_mode: str | None = None,
    viewer: str | None = None,
    *,
    max_cycles: int | None = None,
    tight_bounds: bool = True,
    **options: Any,
) -> TableEnv:
    """A PettingZoo AEC environment, for a game's name or a .py file. `options` are the game's, such as `players`.

    `max_cycles` is PettingZoo's way to set `max_steps`: a cycle is as many decisions as there are seats.
    The observation space gives each feature its true range, or with `tight_bounds=False` a range of ±2**28.
    """
    variant = Variant(name, options)
    if max_cycles is not None:
        if "max_steps" in options:
            raise BadInput("give max_cycles or max_steps, not both")
        cycles = check_range("max_cycles", max_cycles, 1, MAX_STEPS // variant.players)
        variant = variant.changed(max_steps=cycles * variant.players)
    with compiling_ahead(compile_first_calls):
        return TableEnv(variant, render_mode, viewer, tight_bounds)


def replay(
    record: dict[str, Any],
    moves: int | None = None,
    render_mode: str | None = None,
    viewer: str | None = None,
    tight_bounds: bool = True,
) -> TableEnv:
    """An environment brought to the end of a record, or to just after its first so many `moves`."""
    variant, deal, played = read_record(record)
    moves = None if moves is None else check_range("moves", moves, -len(played), len(played))
    env = TableEnv(variant, render_mode, viewer, tight_bounds)
    env.start(deal)
    for number, move in enumerate(played[:moves], 1):
        legal = env.legal_moves()
        if move not in legal:
            raise BadInput(f"move {number} of the record, {move!r:.80}, is not legal there")
        env.step(legal[move])
    return env
