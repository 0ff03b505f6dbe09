"""One game in the browser: who sits where, what each may see and do, and what is kept on disk."""

import secrets
from typing import Any

from pubzoo.agents.loader import Player
from pubzoo.agents.seat import Agent, PolicyAgent, start_game
from pubzoo.agents.text.agent import TextPlayer
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.arena.journal import Journal, JournalGame
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.files import write_json
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.text.prompt import explained_moves, notes, retold
from pubzoo.envs.text.scenes import scene_of
from pubzoo.web.coach.policy import Advice, Adviser
from pubzoo.web.frames import about_game, frame, step_with_outcome
from pubzoo.web.offer import Offer

_REMATCH = "--"  # in a table's name, before the number of the rematch


class OutOfTurn(BadInput):
    """A request that was made for another moment of the game, such as the second of a double click."""


def seat_view(env: TableEnv, viewer: int, told: int = 0) -> dict[str, Any]:
    """All that a page is sent of a game in play. It has had the first `told` lines of its history already."""
    position = env.position
    scene = scene_of(position, viewer)
    chooses = viewer == position.mover and not is_forced(position)
    return {
        "at": len(env.chronicle.actions),
        "frame": frame(position, scene),
        "lines": retold(env.variant, env.chronicle.history(viewer, told), typed=False),
        "moves": list(explained_moves(position).items()) if chooses else [],
        "most_chosen": scene.most_chosen if chooses else 0,
        "notes": notes(position, viewer) if chooses else [],
    }


def is_forced(position: Position) -> bool:
    """Whether the mover has one move, and every seat can tell so."""
    return position.mask.sum() == 1 and scene_of(position, position.mover).open_moves


def rematch_of(journal: Journal) -> Journal:
    """The next game of the same players, which may not have been dealt."""
    first, _, number = journal.path.stem.partition(_REMATCH)
    return Journal(journal.record_path.parent, f"{first}{_REMATCH}{int(number) + 1 if number.isdecimal() else 2}")


class Table(JournalGame):
    """A journal's game with its agents seated."""

    def __init__(self, journal: Journal, offer: Offer) -> None:
        self.outcomes: dict[int, list[dict[str, Any]]] = {}  # by the moves made, the one that led to it included
        super().__init__(journal)
        self.failure: str | None = None
        self.following = rematch_of(journal)
        self._offer = offer
        self._advisers: dict[str, Player] = {}  # apart from the seated agents, since a hint runs in another thread
        self.saved = self.over and journal.record_path.exists()
        self.agents = {} if self.over else self._seat_agents()
        self.advisers = offer.advisers(self.env.variant)
        opening = journal.opening().record
        self.about = about_game(self.env.variant, opening)
        people = [seat for seat, sitter in enumerate(self.sitters) if sitter.person]
        self.against = {seat: offer.against(opening["seats"], seat, self.env.variant) for seat in people}
        self._warm_up()

    @property
    def over(self) -> bool:
        return self.env.position.mover == NOBODY

    def _step(self, action: int) -> None:
        if outcome := step_with_outcome(self.env, action):
            self.outcomes[self.at] = outcome

    def advice(self, adviser: str) -> Advice:
        if adviser not in self._advisers:
            self._advisers[adviser] = self._offer.adviser(adviser, self.env.variant)
        return Adviser(self._advisers[adviser], self.env).advise()

    def _seat_agents(self) -> dict[int, Agent]:
        names = {sitter.name for sitter in self.sitters if not sitter.person}
        players = {name: self._offer.player(name, self.env.variant) for name in names}
        agents, seed = {}, secrets.randbits(63)
        for seat, sitter in enumerate(self.sitters):
            if not sitter.person:
                agents[seat] = players[sitter.name].take_seat(self.env, self.env.possible_agents[seat], seed)
                start_game(agents[seat])
        return agents

    def check_turn(self, viewer: int, at: int) -> None:
        """Refuse unless the game stands where the page saw it, and the viewer is to move."""
        if at != self.at:
            raise OutOfTurn("the game has moved on since then")
        if viewer != self.env.position.mover:
            raise OutOfTurn("it is not your turn")

    def save_record(self) -> None:
        write_json(self.journal.record_path, self.record())
        self.saved = True

    def finish_bots(self) -> None:
        """A bot may have `finish`, which is called while its seat still shows the game."""
        for agent in self.agents.values():
            if not isinstance(agent, TextPlayer):
                getattr(agent, "finish", lambda: None)()

    def answers_at_once(self, seat: int) -> bool:
        """Whether a seat's agent is a policy that runs none of a user's code, and so keeps no one waiting."""
        return isinstance(self.agents[seat], PolicyAgent) and not is_bot_name(self.sitters[seat].name)

    def invalid_replies(self, seat: int) -> int:
        """How often a language model in this seat has named no legal move."""
        agent = self.agents.get(seat)
        return agent.invalid_replies if isinstance(agent, TextPlayer) else 0

    def _warm_up(self) -> None:
        """Call what is compiled on first use, so that the server need not wait for it in the middle of a move."""
        self.env.position.wins()
        self.env.position.observe(0)
        self.lines_told()
        if not self.over:
            Position(self.env.variant, self.env.position.state).play(int(self.env.position.mask.argmax()))
            for name in {self.sitters[seat].name for seat in self.agents if self.answers_at_once(seat)}:
                self.advice(name)

    def lines_told(self) -> int:
        """How much a spectator has been told, which sets the agents' pace without giving anything away."""
        return len(self.env.chronicle.history(SPECTATOR))

    def view(self, viewer: int, told: int, since: int) -> dict[str, Any]:
        """For a page that has had `told` lines, and the outcomes of the first `since` moves."""
        record = self.journal.record_path.name if self.saved else None
        marks: dict[str, Any] = {"stand_ins": self._stand_ins_shown(), "failure": self.failure, "record": record}
        marks |= {"rematch": self.saved and self.following.path.exists()}
        outcomes = [
            {"at": at, "rows": self.outcomes[at]} for at in range(since + 1, self.at + 1) if at in self.outcomes
        ]
        return seat_view(self.env, viewer, told) | marks | {"outcomes": outcomes}

    def _stand_ins_shown(self) -> list[int]:
        """Each seat's count. A stand-in shows that there was a choice, so where that is a secret it waits."""
        counts = [0] * len(self.sitters)
        for stand_in in self.stand_ins.values():
            counts[stand_in.seat] += self.over or stand_in.in_the_open
        return counts
