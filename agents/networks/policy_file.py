"""A trained policy's file. It holds weights and names, so loading one never runs code."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from pubzoo.agents.networks.arrays_file import load_arrays, save_arrays, unpacked
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Options, Settings
from pubzoo.envs.core.records import Floats
from pubzoo.envs.variant import Variant

POLICY_FORMAT = 3
POLICY_FILE = "policy.safetensors"
MLP, GRU = BUILT_IN_NETWORKS = ("mlp", "gru")
ANY_OPTIONS = "any"
Temperature = Annotated[float, Field(ge=0.01, le=100)]


class Header(Settings):
    format: int
    game: str
    options: dict[str, Any]
    layout: str
    command: str
    decisions: int
    # Since format 2.
    network: str = MLP  # a built-in's name, or what a user's class was called; nothing is imported by it
    hidden: list[int] = Field([], max_length=8)
    temperature: Temperature = 1  # divides the logits
    met: list[str] | None = None  # the agents that it played against or imitated
    seconds: float | None = None
    workers: int = 1
    # Since format 3.
    varied: list[str] = Field([], max_length=100)  # the options in which its variants differed; `options` is the widest
    in_order: bool = False  # as all those variants were, so that it is shown any other in that order too


def save_policy(path: Path, variant: Variant, arrays: dict[str, Floats], **about: Any) -> None:
    """`about` holds the fields of the Header that the variant does not give."""
    game: dict[str, Any] = {"game": variant.game.id, "options": variant.option_values(), "layout": variant.layout}
    game |= {"varied": variant.varied, "in_order": bool(variant.varied) and variant.in_order}
    save_arrays(path, Header(format=POLICY_FORMAT, **game, **about).model_dump(), arrays)


def read_policy(path: str | os.PathLike[str]) -> tuple[Header, dict[str, Floats]]:
    """From a policy's file, a run folder or a saved model."""
    if Path(path).is_dir() or Path(path).suffix == ".zip":
        with unpacked(path, POLICY_FILE) as folder:
            return read_policy(folder / POLICY_FILE)
    header, arrays = load_arrays(Path(path), POLICY_FORMAT)
    return Header.check(header, f"{path} is not a policy"), arrays


def header_of(policy: object) -> Header | None:
    """What a policy's file said of it, if it came from one."""
    header = getattr(policy, "header", None)
    return header if isinstance(header, Header) else None


def _difference(header: Header, variant: Variant) -> str | None:
    """Seats, rewards and the step limit change what is best, but not what the features mean."""
    options = variant.option_values()
    for option, trained in header.options.items():
        if option in Options.model_fields or option in header.varied:
            continue
        if option in variant.varied:
            return f"with one value of {option}, and these variants have several"
        if (now := options.get(option)) != trained:
            return f"with other {option}" if isinstance(trained, dict) else f"with {option}={trained!r}, not {now!r}"
    return None


def check_fits(header: Header, variant: Variant, name: object) -> None:
    """Refuse a policy for another game, options or layout."""
    check_layout(header, variant, name)
    advice = f"to try it all the same, name it as NAME@{ANY_OPTIONS}"
    if header.game != variant.game.id:
        raise BadInput(f"{name} was trained on {header.game}, not {variant.game.id}; {advice}")
    if difference := _difference(header, variant):
        raise BadInput(f"{name} was trained {difference}; {advice}")


def check_layout(header: Header, variant: Variant, name: object) -> None:
    """A policy for several variants also takes one that is narrower or wider than they were."""
    if header.layout == (widest_of(header, variant) or variant).layout:
        return
    if header.game != variant.game.id:
        raise BadInput(f"{name} was trained on {header.game}, not {variant.game.id}, whose observations differ")
    cause = _difference(header, variant) or "before the game was changed"
    raise BadInput(f"{name} was trained {cause}, so it cannot read these observations or name these actions")


def widest_of(header: Header, variant: Variant) -> Variant | None:
    """The widest that a policy learned on, if it learned on several levels of this game or of one that made it."""
    game = variant.game
    if game.levels and game.levels.option in header.varied and header.game in [kin.id for kin in game.lineage]:
        return Variant(game.id, header.options)
    return None
