"""Runs small enough for a test."""

from pubzoo.train import job
from pubzoo.train.config import resolve

SMALL = {
    "tables": 32,
    "rollout": 8,
    "minibatch": 64,
    "hidden": [16],
    "choose_form": False,
    "checks": 1,
    "check_games": 4,
    "final_games": 4,
}


def train(folder, env="red_or_black", **flags):
    return job.train(resolve({"env": env, "steps": 3000} | SMALL | flags), folder, quiet=True)


def weights(folder):
    return (folder / "policy.safetensors").read_bytes()
