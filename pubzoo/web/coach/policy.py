"""A policy's probabilities, for hints and for looking back."""

from pubzoo.agents.loader import Player
from pubzoo.agents.seat import PolicyAgent
from pubzoo.envs.drivers.aec import TableEnv

Advice = list[tuple[str, float]]  # each legal move with its probability, the likeliest first


class Adviser:
    """A policy at every seat of `env`. One with memory is shown each seat's earlier turns, and no other seat's."""

    def __init__(self, player: Player, env: TableEnv) -> None:
        self._player, self._env = player, env
        self._seated: dict[str, PolicyAgent] = {}

    def advise(self) -> Advice:
        """For the seat that is to move."""
        env, seat = self._env, self._env.agent_selection
        if seat not in self._seated:
            agent = self._player.take_seat(env, seat, 0)
            assert isinstance(agent, PolicyAgent)
            self._seated[seat] = agent
        probs = self._seated[seat].probabilities(env.observe(seat))
        moves = [(move, round(float(probs[action]), 4)) for move, action in env.legal_moves().items()]
        return sorted(moves, key=lambda move: -move[1])
