"""A trained policy's file. It holds weights and names, so loading one never runs code."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from pubzoo.agents.mlp import Network, check_layers
from pubzoo.agents.policy import Policy
from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Options, Settings
from pubzoo.envs.core.records import Floats
from pubzoo.envs.registry import stored_name
from pubzoo.envs.variant import Variant

POLICY_FORMAT = 2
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


def save_policy(path: Path, variant: Variant, arrays: dict[str, Floats], **about: Any) -> None:
    """`about` holds the fields of the Header that the variant does not give."""
    game = {"game": variant.game.id, "options": variant.option_values(), "layout": variant.layout}
    save_arrays(path, Header(format=POLICY_FORMAT, **game, **about).model_dump(), arrays)


def read_policy(path: Path) -> tuple[Header, dict[str, Floats]]:
    header, arrays = load_arrays(path, POLICY_FORMAT)
    return Header.check(header, f"{path} is not a policy"), arrays


def header_of(policy: object) -> Header | None:
    """What a policy's file said of it, if it came from one."""
    header = getattr(policy, "header", None)
    return header if isinstance(header, Header) else None


def check_fits(header: Header, variant: Variant, name: object) -> None:
    """Refuse a policy for another game, options or layout."""
    if header.game != variant.game.id:
        raise BadInput(f"{name} was trained on {header.game}, not {variant.game.id}")
    options = variant.option_values()
    # Seats, rewards and the step limit change what is best, but not what the features mean.
    for option, trained in header.options.items():
        if option not in Options.model_fields and options.get(option) != trained:
            now = options.get(option)
            detail = f"other {option}" if isinstance(trained, dict) else f"{option}={trained!r}, not {now!r}"
            advice = f"; to try it all the same, name it as NAME@{ANY_OPTIONS}" * (header.layout == variant.layout)
            raise BadInput(f"{name} was trained with {detail}{advice}")
    check_layout(header, variant, name)


def check_layout(header: Header, variant: Variant, name: object) -> None:
    if header.layout != variant.layout:
        raise BadInput(f"{name} was trained on observation layout {header.layout}, not {variant.layout}")


def _build(header: Header, arrays: dict[str, Floats], variant: Variant, name: object, network: Any) -> Policy:
    if header.network == MLP:
        check_layers(arrays, variant.features, variant.actions, name)
        policy: Any = Network(arrays, header.temperature)
    else:
        from pubzoo.agents.torch_networks import load_policy  # the default network plays without torch

        policy = load_policy(header, arrays, variant, name, network)
    policy.header = header
    return policy


def load_network(path: Path, variant: Variant, name: object, network: Any = None, any_options: bool = False) -> Policy:
    """The policy in a file, if it fits the variant. `name` stands for it in errors."""
    header, arrays = read_policy(path)
    if any_options:
        check_layout(header, variant, name)
        header = header.model_copy(update={"game": variant.game.id, "options": {}})
    check_fits(header, variant, name)
    return _build(header, arrays, variant, name, network)


def policy_path(run: str | os.PathLike[str]) -> Path:
    return Path(run, POLICY_FILE) if Path(run).is_dir() else Path(run)


def load_run(run: str | os.PathLike[str], network: Any = None, any_options: bool = False) -> Policy:
    """The policy of a run folder or a `.safetensors` file, as an agent for any evaluation.

    A network of your own is never imported unless `network` names it again, as its class or as "FILE.py:Class".
    With `any_options` the policy may play under other options than it was trained with, where its layout fits.
    """
    if not isinstance(run, str | os.PathLike):
        raise BadInput(f"run must be a run folder or a policy's file, not {run!r:.80}")
    header, _ = read_policy(policy_path(run))
    variant = Variant(stored_name(header.game, run), header.options)
    policy: Any = load_network(policy_path(run), variant, run, network, any_options)
    policy.__name__ = os.fspath(run)
    return policy
