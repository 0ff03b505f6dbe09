"""How right the analyser is: python benchmarks/analyser.py [values | exact | lies | reviews]

Each writes its block of docs/analyser-accuracy.md. No seed here is one that the networks have seen.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import typer

import pubzoo
from pubzoo.agents.analysis.values import WIN
from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.benchmarks.pages.markdown import markdown_table, write_block
from pubzoo.envs.bullshit.state import is_lie
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import TEST_SET
from pubzoo.evaluate.advice.wording import amount
from pubzoo.evaluate.matches.recording import Recorder
from pubzoo.evaluate.matches.referee import Referee

POLICY, SEED = "pretrained", 2027
REVIEWED = {  # the agents, and the rule-based table
    "four_pints": (["rulebook", "expert", "rival:1"], "neighbour"),
    "bullshit": (["casual", "expert", "rival:1"], "frog"),
}
LISTS = 25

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


def _errors(game: str, tables: list[dict[str, Any]], against: str, games: int, deals: int) -> list[str]:
    """At one position of each game: the errors of values and of losses, without the noise of the long rollouts."""
    rng, values, losses, seconds = np.random.default_rng(SEED), [], [], []
    for options in tables:
        variant = Variant(game, options)
        others = [against] * (variant.players - 1)
        analyser = find_analyser(variant, POLICY, against=others)
        for met in choices_of(variant, [POLICY, *others], games):
            if not (own := [position for position in met if position.mover == 0]):
                continue
            position, start = own[rng.integers(len(own))], time.process_time()
            moves, legal = analyser.analyse(position, SEED).moves, position.legal_moves()
            seconds.append(time.process_time() - start)
            trials = analyser.trials(position, np.array([legal[name] for name in moves][:2]), rng, MAX_STEPS)
            trials.add(deals)
            best, second = list(moves.values())[:2]
            values += [(best.value, trials.own[0]), (second.value, trials.own[1])]
            losses.append((second.loss, trials.own[0] - trials.own[1]))

    def beyond_noise(pairs: list[tuple[float, Doubles]]) -> str:
        squares = [(found - truth.mean()) ** 2 - truth.var(ddof=1) / len(truth) for found, truth in pairs]
        return f"{np.sqrt(max(np.mean(squares), 0)):.3f}"

    row = [beyond_noise(values), beyond_noise(losses), f"{np.median(seconds):.2f} s"]
    print(game, against, *row, flush=True)
    return row


@app.command()
def values(positions: int = 50, deals: int = 400) -> None:
    lists = pubzoo.random_variants("four_pints", LISTS, seed=TEST_SET)
    smaller = [options | {"players": 2 + number % 2} for number, options in enumerate(lists)]
    cases: list[tuple[str, str, list[dict[str, Any]], str]] = [
        ("4 Pints", "four_pints", [{}], POLICY),
        ("4 Pints", "four_pints", [{}], "rulebook"),
        (f"4 Pints, {LISTS} test lists", "four_pints", lists, POLICY),
        (f"4 Pints, {LISTS} test lists, 2 or 3 players", "four_pints", smaller, POLICY),
        (f"4 Pints, {LISTS} test lists", "four_pints", lists, "expert"),
    ]
    rows = [
        [words, f"`{against}`", *_errors(game, tables, against, positions // len(tables), deals)]
        for words, game, tables, against in cases
    ]
    method = (
        f"The two best moves at {positions} positions a row are played to the end on {deals} deals. The errors are root"
        " mean squares, in chance of winning, without those rollouts' own noise. The networks never saw the test lists."
    )
    table = markdown_table(["game", "against", "error of a value", "of a loss", "time an analysis"], rows)
    write_block("analyser values", f"{method}\n\n{table}")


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
    write_block(
        "analyser exact",
        f"Two-player Blind Man's Bluff can be solved. Its values run from −6 to 6, and the analyser's are off by "
        f"{_rms(errors, weights):.2f}. The intervals cover {np.average(covered, weights=weights):.0%} of them. "
        f"The move that it calls best costs {np.average(costs, weights=weights):.4f}.",
    )


@app.command()
def lies(games: int = 200) -> None:
    variant, rows = Variant("bullshit", {}), []
    for others in (POLICY, "padder", "honest", "frog"):
        table = [others] * (variant.players - 1)
        beliefs = [find_analyser(variant, POLICY, against=told).beliefs for told in (table, None)]
        found = [
            (is_lie(position.record), *(one.named(position.observation)["lie"] for one in beliefs))
            for game in choices_of(variant, [POLICY, *table], games)
            for position in game
            if position.mover == 0 and beliefs[0].named(position.observation).get("lie", 1) < 1
        ]
        lied, *chances = np.transpose(found)
        ratios = (f"{np.mean((chance - lied) ** 2) / lied.var():.2f}" for chance in chances)
        rows.append([f"`{others}`", f"{lied.mean():.0%}", *ratios])
    method = (
        f"Bullshit's chance of a lie, over the claims in {games} games that `{POLICY}` could not prove false. A figure"
        " is the Brier score, over that of a guess that knows the table's share of lies. Lower is better."
    )
    columns = ["among", "lies", "told who sits there", "not told"]
    write_block("analyser lies", f"{method}\n\n{markdown_table(columns, rows)}")


def _review_row(game: str, agent: str, against: str, games: int, counted: int) -> list[str]:
    start = time.process_time()
    review = pubzoo.review(game, agent, against, games, SEED)
    seconds = (time.process_time() - start) / games
    best, own = (pubzoo.compare(game, name, against, counted, SEED, workers=0) for name in (POLICY, agent))
    loss, own_width = best.win_rate - own.win_rate, np.ptp(own.win_rate_ci)
    half = np.hypot(np.ptp(best.win_rate_ci), own_width) / 2
    figures = amount(WIN, review.loss, review.loss_ci), amount(WIN, loss, (loss - half, loss + half))
    row = [find_game(game).title, f"`{agent}`", f"`{against}`", *figures, f"{seconds:.2f} s"]
    print(*row, flush=True)
    return row


@app.command()
def reviews(games: int = 100, counted: int = 10_000) -> None:
    rows = [
        _review_row(game, agent, against, games, counted)
        for game, (agents, rule_based) in REVIEWED.items()
        for against in (POLICY, rule_based)
        for agent in agents
    ]
    method = (
        f"The loss a game in points of win rate, from a review of {games} games, and from counting the wins of the"
        f" agent and of `{POLICY}` in {counted:,} games each."
    )
    columns = ["game", "agent", "against", "review", "counted", "time a game"]
    write_block("analyser reviews", f"{method}\n\n{markdown_table(columns, rows)}")


@app.callback(invoke_without_command=True)
def every_block(context: typer.Context) -> None:
    for measure in () if context.invoked_subcommand else (values, exact, lies, reviews):
        measure()


if __name__ == "__main__":
    app()
