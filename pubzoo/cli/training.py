"""The commands that train."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Games, Hypers, JsonFile, Players, RayAddress, Seed, Sets, Workers
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json

Seconds = Annotated[float | None, Option(help="Train for this long.", show_default=False)]
Steps = Annotated[int | None, Option(help="Train for this many decisions; repeatable to the bit.", show_default=False)]
Device = Annotated[str | None, Option(help="A torch device, such as cuda.", show_default=False)]
_MAY_CHANGE_ON_RESUME = ("seconds", "steps", "device", "threads")


def train(
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    seed: Annotated[int | None, Option(help="0 by default.", show_default=False)] = None,
    seconds: Seconds = None,
    steps: Steps = None,
    opponents: Annotated[list[str] | None, Option(help="Learn against this fixed agent; may be repeated.")] = None,
    opponent_share: Annotated[float | None, Option(help="The share of tables that seat the opponents.")] = None,
    league_share: Annotated[float | None, Option(help="The share of tables that seat past snapshots.")] = None,
    hyper: Hypers = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, laid over the game's recipe.")] = None,
    device: Device = None,
    out: Annotated[Path | None, Option(help="The run folder; a new one under runs/ by default.")] = None,
    resume: Annotated[Path | None, Option(help="Go on with this run, from its checkpoint.")] = None,
) -> None:
    """Train a policy by self-play PPO, and measure it against every baseline."""
    from pubzoo.train.config import resolve
    from pubzoo.train.run_folder import check_unused

    flags = shared.parse_settings(hyper) | shared.given(
        env=env,
        options=shared.game_options(players, sets) or None,
        seed=seed,
        seconds=seconds,
        steps=steps,
        opponents=opponents,
        opponent_share=opponent_share,
        league_share=league_share,
        device=device,
    )
    if resume:
        _check_resumable(resume, flags, out, config)
    else:
        resolved = resolve(flags, config)
        if out:
            check_unused(out)

    from pubzoo.train import job  # torch takes seconds to import

    try:
        if resume:
            job.resume(
                resume, {key: flags[key] for key in (*_MAY_CHANGE_ON_RESUME, "opponents", "watch") if key in flags}
            )
        else:
            job.train(resolved, out, shared.command_line("train"))
    except job.Stopped as stopped:
        typer.echo(f"pubzoo: {stopped}", err=True)
        raise typer.Exit(130) from None


def _check_resumable(folder: Path, flags: dict[str, object], out: Path | None, file: Path | None) -> None:
    """A flag that repeats what the run already has is fine."""
    from pubzoo.envs.registry import find_game
    from pubzoo.train.config import with_flags
    from pubzoo.train.run_folder import read_config

    if file or (out and out.resolve() != folder.resolve()):
        raise BadInput("--resume goes on in the run's own folder with its own config; leave out --out and --config")
    before = read_config(folder)
    after = with_flags(before, flags)
    after = after.model_copy(update={"env": find_game(after.env).id})
    for key in flags:
        same = after.variant().options == before.variant().options if key == "options" else None
        if key not in _MAY_CHANGE_ON_RESUME and not (same or getattr(after, key) == getattr(before, key)):
            raise BadInput(f"--resume cannot change {key}; only {', '.join(_MAY_CHANGE_ON_RESUME)}")


def exploit(
    agent: shared.Agent,
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    exact: Annotated[bool, Option("--exact", help="Walk the whole tree; for games small enough.")] = False,
    seconds: Seconds = None,
    steps: Steps = None,
    hyper: Hypers = None,
    device: Device = None,
    games: Games = 20_000,
    seed: Seed = 0,
    json: JsonFile = None,
) -> None:
    """Find what a best response gains against an agent: exactly, or as a lower bound by training one."""
    from pubzoo.agents.loader import find_player
    from pubzoo.evaluate.printing import percent, say, signed

    variant = shared.chosen_variant(env, players, sets)
    player = find_player(agent, variant)
    if exact:
        from pubzoo.evaluate.exact import exploit_exactly

        result = exploit_exactly(variant, player)
        say(f"NashConv of {agent}: {result['nash_conv']:.5f}, in units of the {variant.options.reward} reward")
        say(f"A best response gains, by place from the first seat: {', '.join(f'{g:.5f}' for g in result['gains'])}")
        say(f"The first seat earns {result['value_for_first']:+.5f}. The tree has {result['nodes']:,} nodes.")
    else:
        from pubzoo.train.best_response import exploit_by_training

        flags = shared.parse_settings(hyper) | shared.given(seed=seed, seconds=seconds, steps=steps, device=device)
        result = exploit_by_training(variant, player, flags, games)
        response, gain = result["response"], signed(result["gain"], result["gain_ci"], 3)
        say(f"A response trained for {result['train_seconds']:.0f} s gains {gain} a game against {agent}.")
        say(f"It wins {percent(response['win_rate'], response['win_rate_ci'])}; par is {response['par']:.1%}.")
        say("This is a lower bound: more training may find more, and a gain below zero shows nothing.")
    if json:
        write_json(json, result)


def sweep(
    out: Annotated[Path, Option(help="The sweep's folder. Runs that it already holds are skipped.")],
    envs: Annotated[list[str], Option("--envs", "--env", help="One or more games.")],
    seeds: Annotated[list[int], Option("--seeds", "--seed", help="One or more seeds.")] = [0],  # noqa: B006
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Try each value of a setting or option; may be repeated."),
    ] = None,
    players: Players = None,
    sets: Sets = None,
    seconds: Seconds = None,
    steps: Steps = None,
    hyper: Hypers = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, laid over each recipe.")] = None,
    workers: Workers = None,
    ray_address: RayAddress = None,
) -> None:
    """Train games × settings × seeds, and gather one table and report."""
    from pubzoo.train import sweep as sweeps

    options = shared.game_options(players, sets)
    flags = shared.parse_settings(hyper) | shared.given(seconds=seconds, steps=steps, options=options)
    varied = {key: value if isinstance(value, list) else [value] for key, value in shared.parse_settings(vary).items()}
    sweeps.sweep(sweeps.plan(envs, seeds, varied, flags, config), out, workers, ray_address)


def results(
    docs: Annotated[Path, Option(help="The docs folder of a checkout.", exists=True, file_okay=False)] = Path("docs"),
    work: Annotated[Path, Option(help="Holds the measurements; those it has are not made again.")] = Path(
        "sweeps/results"
    ),
    workers: Workers = None,
) -> None:
    """Measure every game's agents and recipes, and write the results page."""
    from pubzoo.benchmarks.measurements import measure_all
    from pubzoo.benchmarks.results_page import write_results

    write_results(measure_all(work, workers), docs)
