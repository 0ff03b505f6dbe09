"""Make a game's shipped networks for analysis: python benchmarks/analyser_networks.py GAME"""

import contextlib
import time

import typer

from pubzoo.agents.analysis import learning
from pubzoo.agents.analysis.networks import Recipe, save_networks
from pubzoo.agents.analysis.shipped import mark_of, shipped_names_of, shipped_paths
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.loader import baselines, find_player, hooks_of, styles
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.shipped import shipped_files
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import find_variant

POLICY = "pretrained"
USUAL_RECIPE = Recipe(rounds=42, moves_a_round=320_000)
RECIPES = {
    "four_pints": Recipe(rounds=288, moves_a_round=320_000, value_layers=[256, 128, 64]),
    "bullshit": Recipe(rounds=144, moves_a_round=320_000, belief_layers=[256, 128]),
}
GOING_ON = 0.45  # the second file's rounds, as a share of the first's
OFTEN, LEVELS = (2, 3, 4, 4, 4), 1500  # further turns for these table sizes, and the levels of one turn


def _member(name: str, variant: Variant) -> CheckedPolicy | None:
    with contextlib.suppress(BadInput):  # it does not fit these options
        player = find_player(name, variant)
        return player.checked(variant) if isinstance(player.source, CompiledPolicy | Network) else None
    return None


def _tables(game: Game) -> list[Variant]:
    """Every size, the usual ones more often, and drawn levels of each."""
    sizes = [*game.options.player_counts(), *OFTEN]
    plain = [Variant(game.id, {"players": players}) for players in sizes if players in game.options.player_counts()]
    levels = [find_variant(game.id, {"players": one.players}, LEVELS, n) for n, one in enumerate(plain) if game.levels]
    return plain + levels


def main(game: str) -> None:
    """Make the game's shipped networks."""
    found, recipe, networks = find_game(game), RECIPES.get(game, USUAL_RECIPE), None
    tables, secrets, usual = _tables(found), hooks_of(found).secrets, Variant(game, {})
    marks = sorted({mark for table in tables if (mark := mark_of(table.members[0]))})
    firsts = [table.members[0] for table in tables]
    ours = [*baselines(found), *styles(found), *shipped_files(found)]
    named = {shipped_names_of([member])[0] for first in firsts for name in ours if (member := _member(name, first))}
    for path, others in zip(shipped_paths(found), ([], sorted(named - {POLICY})), strict=True):
        start, names = time.process_time(), [POLICY, "crowd", *others]
        casts = [[_member(name, table) for name in names] for table in tables]
        networks = learning.learn(casts, names, secrets, recipe, start=networks)
        save_networks(path, networks, usual, recipe, marks)
        print(f"{path.name}: {time.process_time() - start:.0f} s", flush=True)
        recipe = recipe.model_copy(update={"rounds": max(round(recipe.rounds * GOING_ON), 1)})


if __name__ == "__main__":
    typer.run(main)
