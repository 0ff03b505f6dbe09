"""A trained policy, from its name: a shipped one, a run folder, a policy's file or a saved model.

After the name, `@any` lifts the check of its options, `@greedy` gives its greedy form, and `@FILE.py:Class` names
its network.
"""

import functools
import os
import warnings
from dataclasses import dataclass, replace
from typing import Any

from pubzoo.agents.networks.fitting import Span, fitted
from pubzoo.agents.networks.greedy import GREEDY, greedy
from pubzoo.agents.networks.mlp import Network, check_layers
from pubzoo.agents.networks.policy_file import ANY_OPTIONS, MLP, check_fits, check_layout, read_policy, widest_of
from pubzoo.agents.networks.shipped import files_at_table, is_general
from pubzoo.agents.policy import Policy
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
    trained, span = widest_of(header, variant) or variant, Span.stored(header, variant)
    if any_options:
        check_layout(header, variant, name)
        header = header.model_copy(update={"game": variant.game.id, "options": {}, "varied": []})
    else:
        check_fits(header, variant, name)
    if header.network == MLP:
        check_layers(arrays, trained.features, trained.actions, name)
        policy: Any = Network(arrays, header.temperature)
    else:
        from pubzoo.agents.networks.modules import stored_policy  # the default network plays without torch

        policy = stored_policy(header, arrays, trained, name, network)
    policy.header = header
    if span:
        policy.span = span
    return policy


@functools.cache
def _warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def _warn_if_unusual(variant: Variant) -> None:
    game, levels = variant.game, variant.game.levels
    if levels and (how := next(filter(None, (levels.unusual(member.options) for member in variant.members)), None)):
        command = f"pubzoo train --env {game.name} --set {levels.option}=YOUR_FILE --init pretrained --seconds 60"
        _warn_once(f"the general policy learned on drawn lists, and {how}. To fine-tune it: {command}")


def find_trained(name: str, variant: Variant) -> Policy | None:
    """Of a shipped policy's files, the first that fits the options is taken."""
    shipped, refusals = files_at_table(variant), []
    if not (request := parse(name, shipped)):
        return None
    for path in shipped.get(request.stored, [request.stored]):
        try:
            policy = load_network(path, variant, request.stored, request.network, request.any_options)
        except BadInput as refusal:
            refusals.append(refusal)
            continue
        if is_general(path):
            _warn_if_unusual(variant)
        return fitted(policy, variant)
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
