"""The command that writes a policy for other runtimes."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Players, Sets


def export(
    agent: Annotated[str, Option(help="pretrained, a run folder or a policy file; NAME@greedy for its greedy form.")],
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    network: Annotated[str | None, Option(metavar="FILE.py:Class", help="Your own network, for a run of it.")] = None,
    out: Annotated[Path, Option(help="The file to write.")] = Path("policy.onnx"),
) -> None:
    """Write a trained policy as an ONNX file, with its mask and temperature inside."""
    from pubzoo.terminal import say

    variant = shared.chosen_variant(env, players, sets)

    from pubzoo.adapters import onnx_export  # torch takes seconds to import

    onnx_export.export(variant.game.id, f"{agent}@{network}" if network else agent, out, **variant.option_values())
    say(f"Wrote {out}: {variant.features} features and {variant.actions} actions")
