"""The command line. Each command imports what it needs when it runs, so that mistakes are reported at once."""

import contextlib
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from pubzoo.cli import analysing, collecting, evaluating, explaining, exporting, playing, reporting, serving, training
from pubzoo.cli.process import lasting_output, stopping_like_ctrl_c
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.version import VERSION

COMMANDS: dict[str, Callable[..., None]] = {
    "train": training.train,
    "compare": evaluating.compare,
    "gauntlet": evaluating.gauntlet,
    "tournament": evaluating.tournament,
    "analyse": analysing.analyse,
    "review": analysing.review,
    "explain": explaining.explain,
    "exploit": training.exploit,
    "report": reporting.report,
    "sweep": reporting.sweep,
    "collect": collecting.collect,
    "export": exporting.export,
    "games": playing.games,
    "play": playing.play,
    "replay": playing.replay,
    "serve": serving.serve,
    "people": serving.people,
    "bench": evaluating.bench,
}
LIST_FLAGS = ("--against", "--agents", "--envs", "--opponents", "--records", "--seeds")
BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


def _exit(message: object, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        print(f"pubzoo: {plain(message)}", file=sys.stderr)
    sys.exit(status)


def _spread(words: list[str]) -> list[str]:
    """Typer takes one value a flag, so `--agents a b` becomes `--agents a --agents b`."""
    spread: list[str] = []
    flag = None
    for word in words:
        if word.startswith("--"):
            flag = word.partition("=")[0] if word.partition("=")[0] in LIST_FLAGS else None
        elif flag and spread[-1] != flag:
            spread.append(flag)
        spread.append(word)
    return spread


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pubzoo {VERSION}")
        raise typer.Exit


def _before_the_command(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
) -> None:
    """Nine pub card games for reinforcement learning."""


def main() -> None:
    app = typer.Typer(callback=_before_the_command, add_completion=False)
    for name, command in COMMANDS.items():
        app.command(name)(command)
    try:
        with stopping_like_ctrl_c(), lasting_output():
            words = _spread(sys.argv[1:]) or ["--help"]
            status = typer.main.get_command(app)(words, standalone_mode=False)
    except typer.TyperException as error:
        hint = "" if "No such command" not in str(error) else f" Choose from: {', '.join(COMMANDS)}"
        _exit(f"{error.format_message().rstrip('.')}.{hint or ' See --help.'}", BAD_INPUT)
    except BadInput as error:
        _exit(error, BAD_INPUT)
    except OSError as error:
        _exit(f"{error.filename}: {error.strerror}" if error.filename else error, FAILED)
    except MemoryError as error:
        _exit(f"out of memory: {error}".removesuffix(": "), FAILED)
    except (KeyboardInterrupt, typer.Abort):
        _exit("interrupted", INTERRUPTED)
    sys.exit(status)
