"""How right and how quick the analyser is, and the making of its shipped networks.

python benchmarks/analyser.py values | exact | lies | reviews GAME | search GAME | learn GAME

Times are of one core. No seed here is one that the networks or the search's constants have seen.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

import pubzoo
from pubzoo.agents.analysis.analyser import Analyser, Move
from pubzoo.agents.analysis.networks import Recipe, save_networks
from pubzoo.agents.analysis.shipped import mark_of, shipped_names_of, shipped_paths
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.loader import baselines, find_analyser, find_player, hooks_of, styles
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.agents.shipped import shipped_files
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.bullshit.state import is_lie
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.position import Position
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import find_variant
from pubzoo.evaluate.analysis_wording import amount
from pubzoo.evaluate.recording import Recorder
from pubzoo.evaluate.schedule import Referee
from pubzoo.evaluate.wording import percent, signed

POLICY, SEED = "pretrained", 2027
Z = 1.96
USUAL_RECIPE = Recipe(rounds=56, moves_a_round=320_000)
RECIPES = {
    "four_pints": Recipe(rounds=288, moves_a_round=320_000, value_layers=[256, 128, 64]),
    "bullshit": Recipe(rounds=144, moves_a_round=320_000, belief_layers=[256, 128]),
}
GOING_ON = 0.45  # the second file's rounds, as a share of the first's
OFTEN, LEVELS = (2, 3, 4, 4, 4), 1500  # further turns for these table sizes, and the levels of one turn
REVIEWED = {
    "four_pints": ["casual", "rulebook", "expert", "rival:1"],
    "bullshit": ["casual", "honest", "expert", "rival:1"],
}

app = typer.Typer(add_completion=False)


def choices_of(variant: Variant, agents: list[str], games: int) -> Iterator[list[Position]]:
    """Each game's positions with a choice."""
    with Recorder(variant, [find_player(name, variant) for name in agents], games, SEED, 0, Referee()) as finished:
        every = [played for _, played in finished]
    for played in every:
        env, found = TableEnv(variant), []
        env.start(played.deal)
        for action in played.actions:
            if env.position.mask.sum() > 1:
                found.append(Position(variant, env.position.state))
            env.step(action)
        yield found


def _rms(numbers: Doubles, weights: Doubles | None = None) -> float:
    return float(np.sqrt(np.average(np.square(numbers), weights=weights)))


def _judged(what: str, moves: list[tuple[float, tuple[float, float]]], truths: list[Doubles]) -> None:
    """The truth is a mean of samples, and so has an error of its own."""
    errors = np.array([value for value, _ in moves]) - [samples.mean() for samples in truths]
    halves = np.array([(high - low) / 2 for _, (low, high) in moves])
    noise = np.array([samples.std(ddof=1) / np.sqrt(len(samples)) for samples in truths])
    beyond = np.sqrt(max(_rms(errors) ** 2 - _rms(noise) ** 2 - _rms(halves / Z) ** 2, 0))
    covered = np.mean(np.abs(errors) <= np.hypot(halves, Z * noise) + 1e-12)
    print(
        f"{what}: {len(moves)} moves, RMS error {_rms(errors):.4f}, of which the truth's own {_rms(noise):.4f}, "
        f"the deals' {_rms(halves / Z):.4f} and the rest {beyond:.4f}; with the truth's error allowed for, "
        f"the intervals cover {covered:.1%}"
    )


def _compare_with_the_end(analyser: Analyser, cases: list[tuple[Position, dict[str, Move]]], deals: int) -> None:
    rng, values, losses = np.random.default_rng(SEED), [], []
    for position, moves in cases:
        trials = analyser.trials(position, np.array([position.legal_moves()[name] for name in moves]), rng, MAX_STEPS)
        trials.add(deals)
        for row, move in enumerate(moves.values()):
            values.append(((move.value, move.value_ci), trials.own[row]))
            losses += [((move.loss, move.loss_ci), trials.own[0] - trials.own[row])] * (row > 0)
    for what, found in (("values", values), ("losses", losses)):
        _judged(what, *map(list, zip(*found, strict=True)))


@app.command()
def values(game: str = "four_pints", positions: int = 50, deals: int = 1000) -> None:
    """One position from each of so many games, against rollouts to the end, which need no network."""
    variant, rng, cases, seconds = Variant(game, {}), np.random.default_rng(SEED), [], []
    for number, met in enumerate(choices_of(variant, [POLICY] * variant.players, positions)):
        position, start = met[rng.integers(len(met))], time.process_time()
        cases.append((position, find_analyser(variant, POLICY).analyse(position, number).moves))
        seconds.append(time.process_time() - start)
    print(f"seconds an analysis: median {np.median(seconds):.2f}, most after the first {max(seconds[1:]):.2f}")
    _compare_with_the_end(find_analyser(variant, POLICY), cases, deals)


@app.command()
def exact() -> None:
    """Two-player Blind Man's Bluff: every information set, weighed by how often the policy meets it."""
    variant = Variant("blind_mans_bluff", {"players": 2})
    tree, analyser, env = GameTree(variant), find_analyser(variant, POLICY), TableEnv(variant)
    true_values, visits = tree.action_values(
        find_player(POLICY, variant).checked(variant).probabilities(tree.observations, tree.masks)
    )
    rows = []
    for number, deal, actions in tree.examples():
        if visits[number] > 1e-6 and tree.masks[number].sum() > 1:
            env.start(deal)
            for action in actions:
                env.step(action)
            analysis, legal = analyser.analyse(env.position, number), env.legal_moves()
            cost = max(true_values[number, list(legal.values())]) - true_values[number, legal[analysis.best]]
            for name, move in analysis.moves.items():
                true = true_values[number, legal[name]]
                covers = move.value_ci[0] - 1e-9 <= true <= move.value_ci[1] + 1e-9
                rows.append((move.value - true, covers, cost, visits[number] / len(legal)))
    errors, covered, costs, weights = np.transpose(rows)
    print(
        f"{len(rows)} moves: RMS error {_rms(errors, weights):.3f} (unweighed {_rms(errors):.3f}), intervals cover "
        f"{np.average(covered, weights=weights):.1%}, the best move costs {np.average(costs, weights=weights):.4f}"
    )


@app.command()
def lies(games: int = 200) -> None:
    """Bullshit: Brier scores over the claims put to the first seat that it cannot prove false."""
    variant = Variant("bullshit", {})
    beliefs = find_analyser(variant, POLICY).beliefs
    for own, others in [(POLICY, POLICY), (POLICY, "padder"), (POLICY, "honest"), ("padder",) * 2, ("honest",) * 2]:
        found = [
            (chance, is_lie(position.record))
            for game in choices_of(variant, [own] + [others] * (variant.players - 1), games)
            for position in game
            if position.mover == 0 and (chance := beliefs.named(position.observation).get("lie", 1)) < 1
        ]
        chances, lied = np.transpose(found)
        brier, base = np.mean((chances - lied) ** 2), lied.var()
        print(
            f"{own} among {others}: {len(lied):,} claims, {lied.mean():.1%} lies, {chances.mean():.1%} believed; "
            f"Brier {brier:.4f}, base rate {base:.4f}, ratio {brier / base:.2f}"
        )


@app.command()
def reviews(game: str, games: int = 200, counted: int = 10_000) -> None:
    """The loss a game, beside the shortfall from par in `counted` games against the policy."""
    for agent in REVIEWED[game]:
        start = time.process_time()
        review = pubzoo.review(game, agent, POLICY, games, SEED, reference=POLICY)
        seconds, match = (
            (time.process_time() - start) / games,
            pubzoo.compare(game, agent, POLICY, counted, SEED, workers=1),
        )
        low, high = match.par - np.array(match.win_rate_ci[::-1])
        saved = (high - low) ** 2 * counted / ((review.loss_ci[1] - review.loss_ci[0]) ** 2 * games)
        figures = amount("win", review.loss, review.loss_ci), amount("win", match.par - match.win_rate, (low, high))
        kinds = ", ".join(f"{kind} {100 * loss:.1f}" for kind, loss in review.by_kind.items())
        print(f"| `{agent}` | {' | '.join(figures)} | {saved:.1f}× | {seconds:.2f} s | {kinds} |", flush=True)


@app.command()
def search(
    game: str, games: int = 4000, guide: str = POLICY, name: str = "search", seed: int = SEED, json: Path | None = None
) -> None:
    """Against its own guide in every other seat."""
    start = time.process_time()
    result = pubzoo.compare(game, f"{name}:{guide}", guide, games, seed, workers=1)
    figures = percent(result.win_rate, result.win_rate_ci), signed(result.margin, result.margin_ci)
    print(f"| {game} | {games:,} | {' | '.join(figures)} | {(time.process_time() - start) / games:.2f} s |")
    if json:
        write_json(json, result.as_json())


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


@app.command()
def learn(game: str) -> None:
    """Make the game's shipped networks."""
    from pubzoo.agents.analysis import learning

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
    app()
