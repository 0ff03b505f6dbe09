"""The one typed config of a training run: a game's recipe, then a user's file, then flags."""

import functools
import json
import math
import os
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from pubzoo.agents.loader import agent_names, baselines
from pubzoo.agents.networks.policy_file import MLP, Temperature
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import CONFIGS
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import Chance, Settings
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import MAX_SEATS
from pubzoo.envs.registry import find_game, games, stored_name
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import TEST_SET, Mix, find_variant, listed
from pubzoo.evaluate.compare import MAX_SERIES
from pubzoo.evaluate.matches.match import MAX_GAMES
from pubzoo.train.settings.config_file import CONFIG_FORMAT, read_config_file
from pubzoo.train.settings.initial_policy import find_initial_policy
from pubzoo.train.settings.opponents import Opponents

ALGORITHM, SNAPSHOT = "SelfPlayPPO", "snapshot"
RECIPE = "recipe"  # false in a file that is whole, as a run's is: it is then not laid over the game's recipe
PRESETS = ("plain", "mmd")  # in place of a file: textbook PPO, and magnetic mirror descent
FULL_SIZE_FROM = "full_size_from"  # in a recipe: the budget, in steps and in seconds, below which its sizes shrink
SHRINKING, SMALLEST_SHARE, SIZE_STEP = ("tables", "minibatch"), 0.25, 16
# A run that starts from a policy must not shake it out of what it knows.
FINE_TUNING = {
    "learning_rate": (0.001, 0),
    "entropy": (0.005, 0),
    "entropy_reward": 0,
    "log_barrier": (0.005, 0),  # or it would never try what the original has given up
    "margin_bonus": 0,
    "activity_penalty": 0,
}
STEPS_WITHOUT_A_RECIPE = 30_000_000
MAX_ROLLOUT = 4_194_304
Rate = Annotated[float, Field(ge=0, le=100)]
# From the first value to the second, linearly over the run. One number stays constant.
Schedule = Annotated[
    tuple[Rate, Rate],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else (given, given)),
]
_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)
Counts = Annotated[list[Annotated[int, Field(ge=1, le=MAX_SEATS)]], _ONE_OR_MORE]
Widths = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], _ONE_OR_MORE]

SB3_SPELLINGS = {
    "batch_size": "minibatch",
    "ent_coef": "entropy",
    "n_envs": "tables",
    "n_epochs": "epochs",
    "n_steps": "rollout",
    "net_arch": "hidden",
    "total_timesteps": "steps",
    "vf_coef": "value_weight",
}


# A setting that does nothing unless one of the others is on.
NEEDS = {
    **dict.fromkeys(("teacher", "teacher_noise"), ("imitation",)),
    **dict.fromkeys(("league_size", "snapshot_every"), ("league_share", "imitation")),
    "frozen_layers": ("init",),
    "alike_share": ("opponent_share",),
}


def variant_of(env: str, options: dict[str, Any], variants: Any, seed: int) -> Variant:
    if variants is None:
        return Variant(env, options)
    return _mix(find_game(env), json.dumps([options, variants], default=os.fspath), seed)


@functools.lru_cache(maxsize=2)
def _mix(game: Game, given: str, seed: int) -> Variant:
    """Kept, since thousands of variants take a second to check."""
    options, variants = json.loads(given)
    return find_variant(game.id, options, variants, derive_seed(seed, "training"))


@functools.lru_cache(maxsize=2)
def _at_sizes(variant: Variant, sizes: tuple[int, ...]) -> Variant:
    resized = {size: variant.changed(players=size).members for size in set(sizes)}
    return Mix([resized[size][n] for n in range(len(variant.members)) for size in sizes]) if sizes else variant


def _self_contained(name: str, options: dict[str, Any], variants: Any) -> Any:
    """A number of variants stays a number. Others become a list that holds the contents of any file."""
    if variants is None or isinstance(variants, int):
        return variants
    if isinstance(variants, str) and variants == TEST_SET:
        raise BadInput("the test set is for evaluation, so nothing trains on it; give a number of random variants")
    given = listed(find_game(name), variants, seed=0)
    checked = (member.option_values() for member in find_variant(name, options, given, seed=0).members)
    return [{key: values[key] for key in own} for own, values in zip(given, checked, strict=True)]


class TrainConfig(Settings):
    format: int = Field(CONFIG_FORMAT, ge=CONFIG_FORMAT, le=CONFIG_FORMAT)
    env: str = Field(description="The game")
    options: dict[str, Any] = Field({}, description="The game's options")
    variants: list[dict[str, Any]] | int | None = Field(
        None, description="Options that share the tables: a list, a number of random ones, or a folder of card lists"
    )
    player_counts: Counts = Field(
        [], max_length=64, description="Table sizes at which each variant trains, in equal shares; empty for `players`"
    )
    seed: int = Field(0, ge=0, le=2**63 - 1, description="Fixes the deals, the first weights and the sampling")
    seconds: float | None = Field(None, gt=0, le=1e8, description="Stop after this much training time")
    steps: int | None = Field(None, ge=1, le=10**15, description="Stop after this many decisions; or give `seconds`")

    opponents: Opponents = Field(
        [], description="Agents to learn against, such as `crowd`, or a table of their weights"
    )
    opponent_share: Chance = Field(0, description="The share of tables that seat `opponents`")
    alike_share: Chance = Field(0, description="The share of the crowd's tables whose seats all have the same traits")
    series: int = Field(
        1, ge=1, le=MAX_SERIES, description="Games at a table before its opponents and memories are renewed"
    )
    league_share: Chance = Field(0, description="The share of tables that seat an earlier snapshot")
    league_size: int = Field(8, ge=1, le=100, description="Snapshots kept")
    snapshot_every: int = Field(20, ge=1, le=10**6, description="Updates between snapshots")

    network: str = Field(MLP, description="`mlp`, `gru`, or your own as `FILE.py:Class`")
    init: str | None = Field(None, description="The policy to start from: `pretrained`, a run folder or a file")
    frozen_layers: int = Field(0, ge=0, le=1000, description="How many of the network's first layers stay as they are")
    algorithm: str = Field(ALGORITHM, description="Your own trainer, as `FILE.py:Class`")
    hidden: Widths = Field([128, 128], min_length=1, max_length=8, description="The built-in networks' widths")
    critic: Literal["observation", "state"] = Field(
        "observation", description="`state` adds a value network that sees all hidden cards"
    )
    sequence_length: int = Field(8, ge=1, le=256, description="Choices that a recurrent network is unrolled through")
    tables: int = Field(1024, ge=1, le=262_144, description="Tables played at once, by all workers together")
    rollout: int = Field(64, ge=2, le=4096, description="Steps at each table between updates")
    minibatch: int = Field(2048, ge=2, le=MAX_ROLLOUT, description="Choices in one gradient step")
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout")
    keep_share: float = Field(
        1, ge=0.01, le=1, description="Learn from this share of the choices, sampled by the size of their advantages"
    )
    optimizer: Literal["adam", "soap"] = Field(
        "adam", description="`soap` learns more from a step, but suits only narrow layers"
    )
    learning_rate: Schedule = Field((0.002, 0), description="The optimizer's step size")
    weight_decay: Rate = Field(0, description="Each step shrinks the weights by this, times the learning rate")
    activity_penalty: Rate = Field(0, description="A loss on `mlp`'s hidden units; the fewer fire, the faster it runs")
    averaging: float = Field(
        0, ge=0, lt=1, description="The stored policy is a moving average of the weights, with this decay an update"
    )
    temperature: Temperature = Field(1, description="Divides the stored policy's logits; below 1 it plays more surely")
    choose_form: bool | Literal["temperature"] = Field(
        False, description="Store a temperature nearer 1 if that plays better; if true, also the latest weights"
    )
    entropy: Schedule = Field((0.02, 0), description="The weight of the entropy bonus")
    entropy_reward: Schedule = Field((0, 0), description="Extra reward for each nat of surprise in a seat's choices")
    log_barrier: Schedule = Field((0, 0), description="The weight of a bonus that keeps every legal action in use")
    margin_bonus: Schedule = Field((0, 0), description="Extra reward for each point of score margin")
    imitation: Schedule = Field((0, 0), description="The weight of a loss for choosing unlike `teacher`")
    teacher: str = Field("expert", description="A baseline, or `snapshot` for the learner's own latest snapshot")
    teacher_noise: Chance = Field(0, description="The share of the teacher's choices that is uniform")
    reward_scale: float = Field(1, ge=0, le=100, description="Multiplies the game's rewards")
    gamma: Chance = Field(1, description="The discount between one seat's choices")
    gae_lambda: Chance = Field(0.9, description="The λ of advantage estimation")
    value_lambda: Chance | None = Field(None, description="The λ of the values' targets, if it is not `gae_lambda`")
    clip_range: float = Field(0.2, gt=0, le=10, description="PPO's clipping range")
    kl_penalty: Rate = Field(0, description="The weight of a loss for the KL divergence from the policy that played")
    value_weight: Rate = Field(0.5, description="The weight of the value loss")
    max_grad_norm: float = Field(0.5, gt=0, le=1000, description="The limit on the gradient's norm")
    normalize_advantage: bool = Field(True, description="Scale each rollout's advantages to unit variance")

    device: str = Field("cpu", description="A torch device, such as `cuda`")
    workers: int | None = Field(
        None, ge=1, le=1024, description="Processes that share the tables; by default one a core, up to 4"
    )
    threads: int = Field(1, ge=1, le=256, description="Torch's CPU threads in each worker")
    checkpoint_seconds: float = Field(10, ge=0, le=1e6, description="Time between checkpoints")
    keep_policies: int = Field(0, ge=0, le=10_000, description="Evenly spaced policies to leave in `policies/`")
    watch: str = Field("expert", description="The opponent of the win rate shown during training")
    checks: int = Field(12, ge=1, le=10_000, description="How often that win rate is measured")
    check_games: int = Field(500, ge=2, le=MAX_GAMES, description="Games in each such check")
    final_games: int = Field(4000, ge=2, le=MAX_GAMES, description="Games against each baseline at the end")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.seconds is None and self.steps is None:
            raise ValueError("give seconds or steps")
        if self.tables * self.rollout > MAX_ROLLOUT:
            raise ValueError(f"tables × rollout may be at most {MAX_ROLLOUT:,}")
        if self.opponent_share + self.league_share > 1:
            raise ValueError("opponent_share and league_share add up to more than 1")
        if self.opponent_share and not self.opponents:
            raise ValueError("opponent_share needs at least one of opponents")
        if self.activity_penalty and self.network != MLP:
            raise ValueError(f"activity_penalty = {self.activity_penalty} needs the network {MLP}")
        return self

    def variant(self) -> Variant:
        """What the run is measured on."""
        return variant_of(self.env, self.options, self.variants, self.seed)

    def training_variant(self) -> Variant:
        return _at_sizes(self.variant(), tuple(self.player_counts))

    def spent(self, decisions: int, seconds: float) -> float:
        """The share of the budget that these use up."""
        return min(max(decisions / (self.steps or math.inf), seconds / (self.seconds or math.inf)), 1.0)


def algorithm_name(kind: Any) -> str:
    """An edited copy of ppo.py has a class of the same name as ours."""
    name = getattr(kind, "__name__", type(kind).__name__)
    return f"your {name}" if name == ALGORITHM and kind.__module__ != "pubzoo.train.ppo" else name


def launcher_size() -> int:
    """How many workers `torchrun` started, or 0 if it did not start this process."""
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["WORLD_SIZE"]) if launched else 0


def is_secondary_rank() -> bool:
    """Under `torchrun`, rank 0 reads the settings and keeps the run folder. The others get their work from it."""
    return launcher_size() > 1 and os.environ["RANK"] != "0"


def our_spelling(settings: dict[str, Any]) -> dict[str, Any]:
    for theirs, ours in SB3_SPELLINGS.items():
        if theirs in settings and ours in settings:
            raise BadInput(f"{theirs} and {ours} are one setting; give only one")
    return {SB3_SPELLINGS.get(name, name): value for name, value in settings.items()}


def _overlay(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    upper = our_spelling(upper)
    if not isinstance(upper.get("options", {}), dict):
        raise BadInput(f"options must be a table of the game's options, not {upper['options']!r:.80}")
    merged = lower | upper | {"options": lower.get("options", {}) | upper.get("options", {})}
    if "seconds" in upper or "steps" in upper:  # one budget replaces the other
        merged |= {"seconds": upper.get("seconds"), "steps": upper.get("steps")}
    if "choose_form" not in upper:  # what is named is stored
        if "temperature" in upper:
            merged["choose_form"] = False
        elif "averaging" in upper and lower.get("choose_form"):
            merged["choose_form"] = "temperature"
    if "opponents" in upper and "opponent_share" not in upper:  # naming opponents means playing them
        league = merged.get("league_share", 0)
        merged["opponent_share"] = 1 - league if upper["opponents"] and isinstance(league, int | float) else 0
    return merged


def check_runs_no_code(stored: TrainConfig, flags: dict[str, Any], where: object) -> None:
    """A file may be someone else's, so a Python file is run only if the flags name it too."""
    named = flags.get("opponents", [])
    allowed = [*([named] if isinstance(named, str) else named), flags.get("watch")]
    for name in (*stored.opponents, stored.watch):
        if is_bot_name(name) and name not in allowed:
            flag = "--opponents " if name in stored.opponents else "--hyper watch="
            raise BadInput(f"{where} names the bot {name}, whose file would be run; to allow that, add {flag}{name}")
    if is_bot_name(stored.network) and "network" not in flags:
        advice = f"to allow that, add --network {stored.network}"
        raise BadInput(f"{where} names the network {stored.network}, whose file would be run; {advice}")


def _listed_recipe(game: Game, given: dict[str, Any]) -> dict[str, Any]:
    """A short run needs more updates of its steps, so its sizes shrink by the square root of its budget's share."""
    file = next((file for kin in game.lineage if (file := CONFIGS / f"{kin.name}.toml").exists()), None)
    recipe = read_config_file(file) if file else {}
    full = recipe.pop(FULL_SIZE_FROM, {})
    shares = [
        given[unit] / full[unit] for unit in full if isinstance(given.get(unit), Real) and 0 < given[unit] < full[unit]
    ]
    if shares:
        scale = max(min(shares) ** 0.5, SMALLEST_SHARE)
        recipe |= {name: SIZE_STEP * round(scale * recipe[name] / SIZE_STEP) for name in SHRINKING}
    return recipe


def _recipe(game: Game, given: dict[str, Any]) -> dict[str, Any]:
    """A house rule follows the recipe of the game that it was made from, without the agents that it lacks."""
    recipe, names = {"steps": STEPS_WITHOUT_A_RECIPE, **_listed_recipe(game, given)}, agent_names(game)
    if recipe.get("watch") not in names:
        recipe["watch"] = "expert" if "expert" in names else list(baselines(game))[-1]
    return recipe if set(recipe.get("opponents", ())) <= set(names) else _overlay(recipe, {"opponents": []})


def check_all_take_effect(config: TrainConfig, flags: dict[str, Any]) -> None:
    for name, needed in NEEDS.items():
        if name in flags and not any(other in flags or np.any(getattr(config, other)) for other in needed):
            raise BadInput(f"{name} does nothing without {' or '.join(needed)}")
    if "sequence_length" in flags and config.network == MLP:
        raise BadInput("sequence_length does nothing without a recurrent network")


def resolve(flags: dict[str, Any], file: str | os.PathLike[str] | None = None) -> TrainConfig:
    """The result holds every option of the game, and the contents of any file that one names."""
    file = CONFIGS / f"{file}.toml" if str(file) in PRESETS and not Path(str(file)).is_file() else file
    own = read_config_file(file) if file else {}
    name = flags.get("env") or stored_name(own.get("env", ""), file)
    if not name:
        raise BadInput(f"give a game with --env; choose from: {', '.join(games())}")
    recipe = _recipe(find_game(name), _overlay(_overlay({}, own), flags))
    if not isinstance(uses_recipe := own.pop(RECIPE, True), bool):
        raise BadInput(f"{file}: {RECIPE} must be true or false, not {uses_recipe!r:.80}")
    recipe = recipe if uses_recipe else {key: recipe[key] for key in ("steps", "watch")}
    init = flags.get("init", own.get("init"))
    recipe |= FINE_TUNING if init and uses_recipe else {}
    settings = _overlay(_overlay(recipe, own), flags)
    settings["variants"] = _self_contained(name, settings["options"], settings.get("variants"))
    if init:  # its network replaces any that was named without it
        variant = variant_of(name, settings["options"], settings["variants"], settings.get("seed", 0))
        start, named = find_initial_policy(init, variant), flags if "init" in flags else own | flags
        settings |= {key: value for key, value in start.settings.items() if key not in our_spelling(named)}
        settings["init"] = os.fspath(init) if isinstance(init, str | os.PathLike) else "a policy from Python"
    in_file = own.get("network", MLP) != MLP and own.get("activity_penalty")
    if settings.get("network", MLP) != MLP and "activity_penalty" not in flags and not in_file:
        settings.pop("activity_penalty", None)  # it reaches inside the default network
    config = TrainConfig.check(settings, file or "training")
    check_runs_no_code(config, flags, file)
    check_all_take_effect(config, flags)
    config.training_variant()
    variant = Variant(name, config.options)
    return config.model_copy(update={"env": variant.game.id, "options": variant.option_values()})


def with_flags(config: TrainConfig, flags: dict[str, Any]) -> TrainConfig:
    return TrainConfig.check(_overlay(config.model_dump(), flags), "training")
