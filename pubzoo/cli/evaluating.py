"""The commands that measure agents."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Games, JsonFile, Players, Seed, Sets
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json

AGENT_HELP = "A baseline, ismcts, pretrained, a run folder, or FILE.py:Class."


def compare(
    agent: Annotated[str, Option(help=AGENT_HELP)],
    env: Env = None,
    against: Annotated[str, Option(help="The agent in all the other seats.")] = "expert",
    players: Players = None,
    sets: Sets = None,
    games: Games = 20_000,
    seed: Seed = 0,
    json: JsonFile = None,
) -> None:
    """Measure one agent against another in all the other seats, with 95% intervals."""
    from pubzoo.agents.loader import find_player
    from pubzoo.agents.room import BotFailure
    from pubzoo.evaluate.comparison import evaluation_seed, play_match
    from pubzoo.evaluate.printing import print_comparisons, progress_bar

    variant = shared.chosen_variant(env, players, sets)
    seated = find_player(agent, variant), find_player(against, variant)
    try:
        with progress_bar() as bar:
            task = bar.add_task("playing", total=games)
            result = play_match(
                variant, *seated, games, evaluation_seed(seed), lambda done: bar.advance(task, done)
            )
    except BotFailure as failure:
        path = shared.save_record(failure.record, json.parent if json else Path(), "failure")
        raise BadInput(f"{failure}. See it with: pubzoo replay {path}") from None
    print_comparisons([result])
    if json:
        write_json(json, result.as_json() | {"options": variant.option_values(), "seed": seed})
