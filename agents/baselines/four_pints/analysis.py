"""The analyser at 4 Pints: its kinds of choice, and how readily the search changes a move."""

from pubzoo.agents.analysis.hooks import Hooks, Racing, by_verbs, verb

_KINDS = {"buy": "buying", "pass": "buying", "spill": "spilling", "keep": "coins", "discard": "coins"}


def kind(played: str, instead: str) -> str:
    return "stopping" if "draw" in (played, instead) else _KINDS.get(verb(played), by_verbs(played, instead))


ANALYSIS = Hooks(kind=kind, racing=Racing(simulations=400, clear=0.8))
