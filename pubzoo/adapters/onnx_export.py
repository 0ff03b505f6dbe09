"""A trained network as an ONNX file, with its mask, temperature and memory inside."""

import contextlib
import io
import json
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.modules import Mlp, TorchPolicy, load_weights, memory_size
from pubzoo.arena.batch import make_batch
from pubzoo.envs.core.errors import BadInput, missing_extra
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.registry import GameName
from pubzoo.envs.variant import Variant
from pubzoo.outputs import check_output

try:
    import onnxruntime
    import onnxscript  # noqa: F401 (torch's exporter needs it)
except ModuleNotFoundError:
    raise missing_extra("export", "onnx") from None

EXPORT_FORMAT = 1
OPSET = 18
TOLERANCE = 1e-3
TRIAL_TABLES, TRIAL_STEPS = 16, 20
INPUTS = ("observations", "masks", "memory")
OUTPUTS = ("probabilities", "next_memory")
FIXED_ROWS = "its code fixes the number of rows; write x.shape[0] for len(x), and do not loop over the rows"


class _Playing(nn.Module):
    """A network as it plays at a table. At temperature 0 it is greedy."""

    def __init__(self, net: nn.Module, temperature: float) -> None:
        super().__init__()
        self.net, self.temperature = net, temperature

    def forward(self, observations: Tensor, masks: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        logits, _, *remembered = self.net(observations) if memory is None else self.net(observations, memory)
        legal = masks != 0
        logits = torch.where(legal, logits.float(), -torch.inf)
        if self.temperature:
            probs = (logits / self.temperature).softmax(1)
        else:
            probs = (torch.arange(masks.shape[1]) == logits.argmax(1, keepdim=True)).float()
        probs = torch.where(legal, probs, 0)  # a finished table has no legal action
        if memory is None:
            return (probs,)
        chooses = legal.sum(1, keepdim=True) > 1  # training never showed the memory a forced move
        return probs, torch.where(chooses, remembered[0], memory)


def _playing(player: Player, variant: Variant) -> _Playing:
    policy = player.source
    if isinstance(policy, TorchPolicy):
        return _Playing(policy.net, policy.temperature).eval()
    if not isinstance(policy, Network):
        raise BadInput(
            f"{player.name} is no network of pubzoo's; export takes pretrained, a run, a policy file or a pubzoo.Mlp"
        )
    with torch.random.fork_rng([]):  # the first weights must not move the caller's generator
        net = Mlp(variant.features, variant.actions, policy.hidden)
    load_weights(net, policy.arrays, player.name)
    return _Playing(net, policy.temperature).eval()


def _trial_inputs(variant: Variant, playing: _Playing) -> tuple[Tensor, ...]:
    """Positions from random play, with memories that are not blank."""
    tables, seen = make_batch(variant.game.id, TRIAL_TABLES, 0, **variant.option_values()), []
    for _ in range(TRIAL_STEPS):
        seen.append((tables.observations.copy(), tables.masks.astype(np.float32)))
        tables.step(tables.random_actions())
    observations, masks = (torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*seen, strict=True))
    if not (size := memory_size(playing.net)):
        return observations, masks
    return observations, masks, playing(observations, masks, torch.zeros(len(masks), size))[1]


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter logs, warns and prints about its own insides."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)


def _as_onnx(playing: _Playing, inputs: tuple[Tensor, ...], about: dict[str, Any]) -> bytes:
    shapes = [{0: torch.export.Dim("rows")}] * len(inputs)

    def converted(source: Any) -> Any:
        names: Any = {"input_names": INPUTS[: len(inputs)], "output_names": OUTPUTS[: len(inputs) - 1]}
        program: Any = torch.onnx.export(
            source, inputs, **names, dynamic_shapes=shapes, opset_version=OPSET, dynamo=True, verbose=False
        )
        return program.model_proto

    model = converted(playing)
    if model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
        # The usual tracer turns `len(observations)` into a constant. The strict one does not, but takes less Python.
        try:
            model = converted(torch.export.export(playing, inputs, dynamic_shapes=shapes, strict=True))
        except Exception:
            raise ValueError(FIXED_ROWS) from None
    for part in (model.graph, *model.graph.node, *model.graph.value_info):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    model.metadata_props.add(key="pubzoo", value=json.dumps(about))
    return model.SerializeToString()


def _check_agreement(model: bytes, playing: _Playing, inputs: tuple[Tensor, ...]) -> None:
    """Also for one row, since tracing can fix a number of rows or a branch that a user's code takes."""
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for given in (inputs, tuple(tensor[-1:] for tensor in inputs)):
        outputs = session.run(None, {name: tensor.numpy() for name, tensor in zip(INPUTS, given, strict=False)})
        for name, output, wanted in zip(OUTPUTS, outputs, playing(*given), strict=False):
            if not (gap := np.abs(output - wanted.numpy()).max()) <= TOLERANCE:
                raise ValueError(f"its {name} differ by {gap:.2g} under onnxruntime")


def _first_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200]


def export(name: GameName, agent: AgentSpec, out: str | os.PathLike[str], **options: Any) -> Path:
    """Write a trained policy as an ONNX file, and return its path. `options` are the game's.

    The inputs are `observations` [rows, features] and `masks` [rows, actions], and the output is `probabilities`
    [rows, actions], all float32. A recurrent policy also takes `memory` and gives `next_memory`, [rows, size].
    The file is written only if it agrees with the policy under onnxruntime.
    """
    if not isinstance(out, str | os.PathLike) or Path(out).suffix.lower() != ".onnx":
        raise BadInput(f"out must name a file that ends in .onnx, not {out!r:.80}")
    check_output(out)
    variant = Variant(name, options)
    player = find_player(agent, variant)
    playing = _playing(player, variant)
    about = {"format": EXPORT_FORMAT, "game": variant.game.id, "options": variant.option_values()}
    try:
        with torch.no_grad(), _quietly():
            inputs = _trial_inputs(variant, playing)
            model = _as_onnx(playing, inputs, about | {"layout": variant.layout, "temperature": playing.temperature})
            _check_agreement(model, playing, inputs)
    except Exception as error:  # from a user's own module, torch or onnxruntime
        raise BadInput(f"{player.name} cannot be written as ONNX: {_first_cause(error)}") from error
    write_whole(out, model)
    return Path(out)
