"""The commands that train."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.refereeing import MoveSeconds, tell_of_trouble
from pubzoo.cli.shared import Env, Games, Hypers, JsonFile, Players, Seed, Sets
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import write_json
from pubzoo.outputs import check_output

Seconds = Annotated[float | None, Option(help="Train for this long.", show_default=False)]
Steps = Annotated[
    int | None, Option(help="Train for this many decisions; the game's recipe says by default.", show_default=False)
]
Device = Annotated[str | None, Option(help="A torch device, such as cuda.", show_default=False)]
Network = Annotated[str | None, Option(help="mlp, gru, or your own as FILE.py:Class.", show_default=False)]
Learners = Annotated[
    int | None, Option("--workers", help="Processes that train together; one a core by default.", show_default=False)
]


def _weighted(words: list[str]) -> list[str] | dict[str, float]:
    """A path may hold an equals sign too, as in runs/gamma=0.9."""
    pairs = [not os.path.exists(word) and re.fullmatch(r"(.+)=([^=/:@]*)", word) for word in words]  # noqa: PTH110 (Path raises on a long name)
    weights = {pair[1]: shared.parse_value(re.sub(r"^\.", "0.", pair[2])) for pair in pairs if pair}
    if weights and len(weights) < len(words):
        raise BadInput("--opponents takes one weight for each agent, as NAME=WEIGHT, or no weights at all")
    return weights or words


def train(
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    variants: shared.Variants = None,
    seed: Annotated[int | None, Option(help="0 by default.", show_default=False)] = None,
    seconds: Seconds = None,
    steps: Steps = None,
    opponents: Annotated[
        list[str] | None, Option(help="Learn against these agents, each as NAME or NAME=WEIGHT.")
    ] = None,
    opponent_share: Annotated[float | None, Option(help="The share of tables that seat the opponents.")] = None,
    league_share: Annotated[float | None, Option(help="The share of tables that seat past snapshots.")] = None,
    hyper: Hypers = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings over the recipe, `plain` or `mmd`.")] = None,
    init: Annotated[str | None, Option(help="Start from this policy: pretrained, a run folder or a file.")] = None,
    network: Network = None,
    algorithm: Annotated[str | None, Option(help="Your own trainer, as FILE.py:Class.")] = None,
    critic: Annotated[str | None, Option(help="`state` adds a value network that sees hidden cards.")] = None,
    workers: Learners = None,
    device: Device = None,
    out: Annotated[Path | None, Option(help="The run folder; a new one under runs/ by default.")] = None,
    resume: Annotated[Path | None, Option(help="Go on with this run, from its checkpoint.")] = None,
    rewind: Annotated[bool, Option("--rewind", help="With --resume: wind back every schedule.")] = False,
    base_url: shared.BaseUrl = None,
) -> None:
    """Train a policy by self-play PPO, and measure it against every baseline."""
    from pubzoo.train.runs.plan import make_plan
    from pubzoo.workers.pool import WorkerLost

    flags = shared.settings(
        hyper,
        options=shared.game_options(players, sets) or None,
        variants=shared.chosen_variants(variants),
        seed=seed,
        seconds=seconds,
        steps=steps,
        opponents=opponents and _weighted(opponents),
        opponent_share=opponent_share,
        league_share=league_share,
        network=network,
        init=init,
        algorithm=algorithm,
        critic=critic,
        workers=workers,
        device=device,
    )
    plan = make_plan(env or flags.pop("env", None), flags, config, out, resume, rewind)

    from pubzoo.train import job  # torch takes seconds to import
    from pubzoo.train.callbacks.checkpoints import Stopped
    from pubzoo.train.distributed.group import HOW_TO_GO_ON

    try:
        job.run(plan, shared.command_line("train"))
    except Stopped as stopped:
        typer.echo(f"pubzoo: {plain(stopped)}", err=True)
        raise typer.Exit(130) from None
    except WorkerLost as lost:
        typer.echo(f"pubzoo: {plain(lost)}; {HOW_TO_GO_ON}", err=True)
        raise typer.Exit(1) from None


def exploit(
    agent: shared.Agent,
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    exact: Annotated[bool, Option("--exact", help="Walk the whole tree; for games small enough.")] = False,
    search: Annotated[bool, Option(help="Try the agent improved by search too, which may take minutes.")] = True,
    seconds: Seconds = None,
    steps: Steps = None,
    hyper: Hypers = None,
    network: Annotated[str | None, Option(help="The agent's own network, as FILE.py:Class.")] = None,
    workers: Learners = None,
    device: Device = None,
    games: Games = 20_000,
    seed: Seed = 0,
    move_seconds: MoveSeconds = None,
    json: JsonFile = None,
    base_url: shared.BaseUrl = None,
) -> None:
    """Find what a best response gains against an agent: exactly, or as a lower bound by training and search."""
    from pubzoo.agents.loader import find_player
    from pubzoo.evaluate.matches.referee import Referee
    from pubzoo.terminal import print_blocks
    from pubzoo.train.experiments.exploit_result import Exploit

    check_output(json)
    variant = shared.chosen_variant(env, players, sets)
    player = find_player(f"{agent}@{network}" if network else agent, variant)
    referee = Referee(**shared.given(move_seconds=move_seconds))
    if exact:
        for name in shared.settings(hyper, seconds=seconds, steps=steps, workers=workers, device=device):
            raise BadInput(f"--exact trains nothing, so it takes no {name}")
        from pubzoo.evaluate.exact import exploit_exactly

        result = exploit_exactly(variant, player, referee.move_seconds)
    else:
        from pubzoo.train.experiments.exploit import exploit_by_training

        flags = shared.settings(hyper, seconds=seconds, steps=steps, workers=workers, device=device)
        result = exploit_by_training(variant, player, {"seed": seed} | flags, games, search=search, referee=referee)
    if json:
        write_json(json, result)
    print_blocks(Exploit.of(result).blocks())
    tell_of_trouble([], referee, json and json.parent)
