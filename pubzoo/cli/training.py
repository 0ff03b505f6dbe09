"""The commands that train."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Hypers, Players, Sets
from pubzoo.envs.core.errors import BadInput

Seconds = Annotated[float | None, Option(help="Train for this long.", show_default=False)]
Steps = Annotated[
    int | None, Option(help="Train for this many decisions; repeatable to the bit.", show_default=False)
]
Device = Annotated[str | None, Option(help="A torch device, such as cuda.", show_default=False)]
_MAY_CHANGE_ON_RESUME = ("seconds", "steps", "device", "threads")


def train(
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    seed: Annotated[int | None, Option(help="0 by default.", show_default=False)] = None,
    seconds: Seconds = None,
    steps: Steps = None,
    opponents: Annotated[
        list[str] | None, Option(help="Learn against this fixed agent; may be repeated.")
    ] = None,
    opponent_share: Annotated[
        float | None, Option(help="The share of tables that seat the opponents.")
    ] = None,
    league_share: Annotated[
        float | None, Option(help="The share of tables that seat past snapshots.")
    ] = None,
    hyper: Hypers = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, laid over the game's recipe.")
    ] = None,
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
            job.resume(resume, {key: flags[key] for key in _MAY_CHANGE_ON_RESUME if key in flags})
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
        raise BadInput(
            "--resume goes on in the run's own folder with its own config; leave out --out and --config"
        )
    before = read_config(folder)
    after = with_flags(before, flags)
    after = after.model_copy(update={"env": find_game(after.env).id})
    for key in flags:
        same = after.variant().options == before.variant().options if key == "options" else None
        if key not in _MAY_CHANGE_ON_RESUME and not (same or getattr(after, key) == getattr(before, key)):
            raise BadInput(f"--resume cannot change {key}; only {', '.join(_MAY_CHANGE_ON_RESUME)}")
