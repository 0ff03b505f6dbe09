"""The two optimizers. Each starts with its whole state, so that a checkpoint can be checked against it."""

from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, MEMORY = 0.9, 0.99
EPSILON = 1e-6
WARM_UP_STEPS = 50
STEPS_A_BASIS = 25
EARLY_STEPS, LATER_PERIOD = 200, 2  # after those the basis changes slowly, and only one step in so many goes into it


class Soap(torch.optim.Optimizer):
    """Adam in the eigenbasis of each layer's gradients, after Vyas and others (2024), "SOAP".

    The features of a game are strongly correlated, which slows Adam but not this. A layer's bias is
    treated as one more column of its weights. The state is part of the checkpoint format, so it is ours.
    """

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float = 0) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        self._rotated: dict[Tensor, Tensor] = {}  # each layer's `exp_avg` in its basis, which spares two products
        for weight, *bias in self._layers():
            outputs, inputs = _matrix(weight).shape
            inputs += len(bias)
            self.state[weight] = {
                "step": torch.zeros(()),
                "exp_avg": weight.new_zeros(outputs, inputs),
                "exp_avg_sq": weight.new_zeros(outputs, inputs),
                "output_covariance": weight.new_zeros(outputs, outputs),
                "input_covariance": weight.new_zeros(inputs, inputs),
                "output_basis": weight.new_zeros(outputs, outputs),
                "input_basis": weight.new_zeros(inputs, inputs),
            }

    def _layers(self) -> list[list[nn.Parameter]]:
        """Each parameter alone, but for a bias, which joins the weights before it."""
        layers: list[list[nn.Parameter]] = []
        for parameter in self.param_groups[0]["params"]:
            last = layers[-1] if layers else []
            if len(last) == 1 and last[0].ndim > 1 and parameter.shape == last[0].shape[:1]:
                last.append(parameter)
            else:
                layers.append([parameter])
        return layers

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._rotated = {}

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for layer in self._layers():
            state = self.state[layer[0]]
            gradients = [_matrix(parameter.grad) for parameter in layer]  # type: ignore[arg-type]
            step = int(state["step"].add_(1))
            change = self._direction(layer[0], torch.cat(gradients, 1), step)
            rate = group["lr"] * min(step / WARM_UP_STEPS, 1)
            changes = change.split_with_sizes([part.shape[1] for part in gradients], 1)
            for parameter, own in zip(layer, changes, strict=True):
                parameter.mul_(1 - rate * group["weight_decay"]).sub_(own.reshape(parameter.shape), alpha=rate)

    def _direction(self, weight: nn.Parameter, gradient: Tensor, step: int) -> Tensor:
        state = self.state[weight]
        if _follow_gradients(state, gradient, step):
            self._rotated.pop(weight, None)
        outputs, inputs = state["output_basis"], state["input_basis"]
        if weight not in self._rotated:
            self._rotated[weight] = outputs.T @ state["exp_avg"] @ inputs
        state["exp_avg"].lerp_(gradient, 1 - MOMENTUM)
        rotated = outputs.T @ gradient @ inputs
        mean = self._rotated[weight].lerp_(rotated, 1 - MOMENTUM)
        square = state["exp_avg_sq"].lerp_(rotated.square_(), 1 - MEMORY)
        spread = square.div(1 - MEMORY**step).sqrt_().add_(EPSILON).mul_(1 - MOMENTUM**step)
        return outputs @ (mean / spread) @ inputs.T


def _matrix(tensor: Tensor) -> Tensor:
    return tensor.reshape(len(tensor) if tensor.ndim else 1, -1)


def _follow_gradients(state: dict[str, Tensor], gradient: Tensor, step: int) -> bool:
    """Update the covariances and their eigenvectors, where due. Returns whether the basis is new."""
    every = LATER_PERIOD if step > EARLY_STEPS else 1
    if (step - 1) % every:
        return False
    new_basis = (step - 1) % (STEPS_A_BASIS * every) == 0
    for side, rows in (("output", gradient), ("input", gradient.T)):
        covariance = state[f"{side}_covariance"].addmm_(rows, rows.T, beta=MEMORY, alpha=1 - MEMORY)
        if new_basis:  # in doubles, since floats may not converge where features never vary
            state[f"{side}_basis"].copy_(torch.linalg.eigh(covariance.nan_to_num().cpu().double()).eigenvectors)
    return new_basis


def adam(parameters: list[nn.Parameter], weight_decay: float = 0) -> torch.optim.Optimizer:
    optimizer = torch.optim.AdamW(parameters, eps=1e-5, weight_decay=weight_decay, fused=True)
    for value in parameters:
        moments = {moment: torch.zeros_like(value) for moment in ("exp_avg", "exp_avg_sq")}
        optimizer.state[value] = {"step": value.new_zeros(()), **moments}
    return optimizer


def new_optimizer(
    name: str, parameters: list[nn.Parameter], weight_decay: float = 0, earlier: torch.optim.Optimizer | None = None
) -> torch.optim.Optimizer:
    """It takes over the state that `earlier` had for the same parameters."""
    optimizer = (Soap if name == "soap" else adam)(parameters, weight_decay)
    for parameter, state in optimizer.state.items():
        known = earlier.state.get(parameter, {}) if earlier else {}
        if known.keys() == state.keys() and all(known[kind].shape == state[kind].shape for kind in state):
            state.update(known)
    return optimizer


def flat_gradient(parameters: list[nn.Parameter]) -> Tensor:
    """One vector of which every parameter's gradient is a part, so that one call zeroes, shares or clips them all."""
    sizes = [parameter.numel() for parameter in parameters]
    gradient = parameters[0].new_zeros(sum(sizes))
    for parameter, part in zip(parameters, gradient.split(sizes), strict=True):
        parameter.grad = part.view_as(parameter)
    return gradient
