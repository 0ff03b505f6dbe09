"""A trained policy, from its name: a shipped one, a run folder, a policy's file or a saved model.

After the name, `@any` lifts the check of its options, `@greedy` gives its greedy form, and `@FILE.py:Class` names
its network.
"""

import os
from dataclasses import dataclass, replace
from typing import Any

from pubzoo.agents.greedy import GREEDY, greedy
from pubzoo.agents.mlp import Network, check_layers
from pubzoo.agents.policy import Policy
from pubzoo.agents.policy_file import ANY_OPTIONS, MLP, check_fits, check_layout, read_policy
from pubzoo.agents.shipped import shipped_files
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import stored_name
from pubzoo.envs.variant import Variant


@dataclass(frozen=True)
class Request:
    stored: str
    network: Any = None
    any_options: bool = False
    greedy: bool = False


def parse(name: str, shipped: Any = ()) -> Request | None:
    """None if nothing stored has that name."""
    request = Request(name)
    while request.stored not in shipped and not os.path.exists(request.stored):  # noqa: PTH110 (Path raises on a long name)
        stored, at, wish = request.stored.rpartition("@")
        if at and wish == ANY_OPTIONS:
            request = replace(request, stored=stored, any_options=True)
        elif at and wish == GREEDY:
            request = replace(request, stored=stored, greedy=True)
        elif at and is_bot_name(wish):
            request = replace(request, stored=stored, network=wish)
        else:
            return None
    return None if is_bot_name(request.stored) else request


def load_network(
    path: str | os.PathLike[str], variant: Variant, name: object, network: Any = None, any_options: bool = False
) -> Policy:
    """The policy in a file, if it fits the variant. `name` stands for it in errors."""
    header, arrays = read_policy(path)
    if any_options:
        check_layout(header, variant, name)
        header = header.model_copy(update={"game": variant.game.id, "options": {}})
    check_fits(header, variant, name)
    if header.network == MLP:
        check_layers(arrays, variant.features, variant.actions, name)
        policy: Any = Network(arrays, header.temperature)
    else:
        from pubzoo.agents.torch_networks import stored_policy  # the default network plays without torch

        policy = stored_policy(header, arrays, variant, name, network)
    policy.header = header
    return policy


def find_trained(name: str, variant: Variant) -> Policy | None:
    """Of a shipped policy's files, the first that fits the options is taken."""
    shipped, refusals = shipped_files(variant.game), []
    if not (request := parse(name, shipped)):
        return None
    for path in shipped.get(request.stored, [request.stored]):
        try:
            return load_network(path, variant, request.stored, request.network, request.any_options)
        except BadInput as refusal:
            refusals.append(refusal)
    raise refusals[0]


def load_run(run: str | os.PathLike[str], network: Any = None, any_options: bool = False) -> Policy:
    """The policy of a run folder, a `.safetensors` file or a saved model, as an agent for any evaluation.

    A network of your own is never imported unless `network` names it again, as its class or as "FILE.py:Class".
    With `any_options` the policy may play under other options than it was trained with, where its layout fits.
    """
    if not isinstance(run, str | os.PathLike):
        raise BadInput(f"run must be a run folder or a policy's file, not {run!r:.80}")
    request = parse(os.fspath(run)) or Request(os.fspath(run))
    header, _ = read_policy(request.stored)
    variant = Variant(stored_name(header.game, run), header.options)
    network, any_options = network or request.network, any_options or request.any_options
    policy: Any = load_network(request.stored, variant, request.stored, network, any_options)
    policy.__name__ = os.fspath(run)
    return greedy(policy) if request.greedy else policy
