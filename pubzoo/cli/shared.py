"""Flags that several commands share."""

import functools
import os
import shlex
import sys
import tomllib
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import games
from pubzoo.envs.variant import Variant

MOST_DIGITS = 20
Env = Annotated[str | None, Option(help="A game from `pubzoo games`, or your own FILE.py.", show_default=False)]
Players = Annotated[int | None, Option(help="Seats at the table; 4 by default.", show_default=False)]
Sets = Annotated[list[str] | None, Option("--set", metavar="OPTION=VALUE", help="A game option; may be repeated.")]
Variants = Annotated[
    str | None,
    Option(
        metavar="N|FOLDER|test", help="Share the tables among so many random variants, a folder's, or the test set."
    ),
]
Hypers = Annotated[
    list[str] | None, Option("--hyper", metavar="KEY=VALUE", help="Any training setting; may be repeated.")
]
Agent = Annotated[str, Option(help="A baseline, pretrained, search, a run folder, FILE.py:Class or llm:MODEL.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Games = Annotated[int, Option(help="Games to play, spread evenly over the seats.")]
JsonFile = Annotated[Path | None, Option("--json", help="Also write the result to this file.", dir_okay=False)]
Workers = Annotated[int | None, Option(help="Local processes; one a core by default.", show_default=False)]
RayAddress = Annotated[str | None, Option(help="Run on this Ray cluster, as HOST:PORT.", show_default=False)]


def _environment_flag(variable: str, help: str, **limits: Any) -> Any:
    """A flag that travels as an environment variable, which worker processes inherit."""

    def export(value: Any) -> Any:
        if value is not None:
            os.environ[variable] = str(value)
        return value

    return Option(help=help, callback=export, show_default=False, **limits)


BaseUrl = Annotated[str | None, _environment_flag("PUBZOO_BASE_URL", "The server of any llm:MODEL.")]
Transcript = Annotated[
    Path | None,
    _environment_flag("PUBZOO_TRANSCRIPT", "Where llm:MODEL keeps its replies; in replies/ by default."),
]
Temperature = Annotated[float | None, _environment_flag("PUBZOO_TEMPERATURE", "The temperature of llm:MODEL.", min=0)]
MaxTokens = Annotated[int | None, _environment_flag("PUBZOO_MAX_TOKENS", "The longest reply of llm:MODEL.", min=1)]
MaxCalls = Annotated[
    int | None,
    _environment_flag("PUBZOO_MAX_CALLS", "Stop after this many calls of llm:MODEL; 10,000 by default.", min=0),
]


def with_llm_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the flags above. They are refused unless a model plays, or a user's file may make one."""
    kinds = {"base_url": BaseUrl, "transcript": Transcript, "max_calls": MaxCalls}
    kinds |= {"temperature": Temperature, "max_tokens": MaxTokens}

    @functools.wraps(command)
    def checked(**flags: Any) -> None:
        agents = str([flags.get(name) for name in ("agent", "agents", "against", "versus")])
        for name in given(**{name: flags.pop(name) for name in kinds}):
            if "llm:" not in agents and ".py" not in agents:
                raise BadInput(f"--{name.replace('_', '-')} is for an agent llm:MODEL, and none is playing")
        command(**flags)

    more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in kinds.items()]
    checked.__signature__ = Signature([*signature(command).parameters.values(), *more])  # type: ignore[attr-defined]
    checked.__annotations__ = command.__annotations__ | kinds
    return checked


def parse_value(text: str) -> Any:
    """A TOML value, or else a word. Lists may also be written `1,2,3` or `(1, 2, 3)`; a file's name is no list."""
    if "," in text and os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return text
    spellings = [text, text.lower()] + [f"[{text.strip('()')}]"] * ("," in text)
    for spelling in spellings:
        try:
            return tomllib.loads(f"value = {spelling}")["value"]
        except (ValueError, RecursionError):
            continue
    return [word.strip() for word in text.strip("()[]").split(",")] if "," in text else text


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    settings = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals:
            raise BadInput(f"{pair!r} must be written as name=value")
        if key.strip() in settings:
            raise BadInput(f"{key.strip()} is given twice")
        settings[key.strip()] = parse_value(text.strip())
    return settings


def given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def settings(pairs: list[str] | None, /, **flags: Any) -> dict[str, Any]:
    """KEY=VALUE pairs, and the flags that were given beside them."""
    parsed, named = parse_settings(pairs), given(**flags)
    for key in parsed.keys() & named.keys():
        raise BadInput(f"{key} is given twice")
    return parsed | named


def game_options(players: int | None, sets: list[str] | None) -> dict[str, Any]:
    return settings(sets, players=players)


def chosen_variants(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() and len(text) < MOST_DIGITS else text


def chosen_game(env: str | None) -> str:
    if env is None:
        raise BadInput(f"give a game with --env; choose from: {', '.join(games())}")
    return env


def chosen_variant(env: str | None, players: int | None, sets: list[str] | None) -> Variant:
    return Variant(chosen_game(env), game_options(players, sets))


def command_line(command: str) -> str:
    """This command as an installed copy would run it, without the folder that it writes to."""
    words = sys.argv[2:]
    before = ["", *words]
    kept = [word for word, last in zip(words, before, strict=False) if "--out" not in (word.partition("=")[0], last)]
    return shlex.join(["pubzoo", command, *kept])
