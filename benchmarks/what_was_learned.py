"""The cards, tables and plots of docs/learned.md.

python benchmarks/what_was_learned.py [cards] [advice] [skills] [plots] [--games N] [--docs FOLDER]
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.policy import Policy, sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.arena.seating import in_every_order
from pubzoo.benchmarks.pages.markdown import fill_block, markdown_table
from pubzoo.envs.bullshit import state as bullshit_state
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.four_pints import state as pints
from pubzoo.envs.four_pints.state import DRAW
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.wording import amount
from pubzoo.evaluate.reports import plots
from pubzoo.evaluate.stats.wording import percent

POLICY, ADVICE_SEED = "pretrained", 2027
OTHER_LIST = Path(__file__).with_name("card_lists") / "5-beers.toml"
FEWEST_DECISIONS = 25  # behind a plotted point
TABLES_OF = {"honest": "honest", "padding": "padder", "suspicious": "quarter"}
BULLSHIT_PLOTS = {"lies": "Padding a true play", "calls": "Calling a claim in doubt"}
TABLES, STAGES, DECISIONS_A_STAGE = 2000, 10, 25

Swap = Callable[[Any, Doubles, Doubles], Doubles]  # (views, the baseline's probabilities, the policy's)


def swap_stopping(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
    """Whether to draw is the policy's. What to buy is the baseline's, or the policy's where the baseline would draw."""
    stops = np.where(own[:, [DRAW]] < 1, own, borrowed)
    stops[:, DRAW] = 0
    probs = stops / stops.sum(1, keepdims=True).clip(1e-300) * (1 - borrowed[:, [DRAW]])
    probs[:, DRAW] = borrowed[:, DRAW]
    return probs


def swap_calling(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
    return np.where(views["asking"][:, None] == 1, borrowed, own)


class Swapped(Policy):
    """A baseline with one kind of decision taken from a policy without memory."""

    def __init__(self, variant: Variant, baseline: str, agent: str, swap: Swap) -> None:
        self._variant, self._swap = variant, swap
        self._policies = [find_player(name, variant).checked(variant) for name in (baseline, agent)]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        own, borrowed = (checked.probabilities(observations, masks) for checked in self._policies)
        return self._swap(self._variant.views(observations), own, borrowed)


def skills(games: int) -> str:
    """Against three of the baseline, where the baseline itself wins par."""
    rows = []
    for game, baselines, kind, swap in (
        ("four_pints", ("rulebook", "expert"), "stopping", swap_stopping),
        ("bullshit", ("honest", "expert"), "calling", swap_calling),
    ):
        variant = Variant(game, {})
        for name in baselines:
            results = [pubzoo.compare(game, one, name, games) for one in (Swapped(variant, name, POLICY, swap), POLICY)]
            rows.append([variant.game.title, f"`{name}`", kind, *(percent(r.win_rate, r.win_rate_ci) for r in results)])
    header = ["game", "baseline", "taken from the policy", "win rate with only that", "the whole policy"]
    return markdown_table(header, rows)


def card(game: str, rules: int, **options: Any) -> str:
    start, found = time.process_time(), pubzoo.explain(game, POLICY, rules=rules, **options)
    return f"```text\n{found}\n```\n\nIt was made and measured in {time.process_time() - start:.0f} s of one core."


def _in_phase(phase: int, two_drunk: bool | None = None) -> Swap:
    def swap(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
        advised = (views.phase[:, phase] == 1) & (two_drunk is None or views.one_from_bust == two_drunk)
        return np.where(advised[:, None], own, borrowed)

    return swap


def _calls(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
    return swap_calling(views, borrowed, own)


ADVICE: dict[str, dict[str, tuple[str, Swap]]] = {
    "four_pints": {
        "Draw until you can buy the pint that you want, taken as the Bar's best": (
            "rulebook",
            _in_phase(pints.CHOOSING, False),
        ),
        "The same, taken as any pint": ("casual", _in_phase(pints.CHOOSING, False)),
        "Never draw with two Drunk cards": ("rulebook", _in_phase(pints.CHOOSING, True)),
        "The first and the third together, as `rulebook` stops": ("rulebook", _in_phase(pints.CHOOSING)),
        "Elbow the dearest pint": ("rulebook", _in_phase(pints.ELBOWING_PINT)),
        "Keep the highest coin": ("rulebook", _in_phase(pints.SETTLING)),
    },
    "bullshit": {
        f"Call {words} (`{name}`)": (name, _calls)
        for name, words in {
            "salamander": "only a last play",
            "optimizer": "by counting cards, and small piles for a rank that you will soon owe",
            "lynx": "a last play, an impossible claim and a twentieth of the rest",
            "frog": "a tenth of all plays",
            "quarter": "an impossible claim and a quarter of the rest",
        }.items()
    },
}


def advice(game: str, games: int) -> str:
    """The policy follows one piece of published advice, against three of itself."""
    rows = []
    for words, (name, swap) in ADVICE[game].items():
        match = pubzoo.compare(game, Swapped(Variant(game, {}), name, POLICY, swap), POLICY, games, ADVICE_SEED)
        low, high = (match.par - end for end in reversed(match.win_rate_ci))
        rows.append([words, amount("win", match.par - match.win_rate, (low, high))])
    return markdown_table(["advice", "points of win rate lost (95%)"], rows)


def lies_and_calls(variant: Variant, agent: str, against: str) -> Doubles:
    """[2, stages]: how often it pads a true play, and calls a claim in doubt, at each stage of a game."""
    owners = in_every_order(np.arange(TABLES), CALLER, [0] * (variant.players - 1))
    room = Room(variant, [find_player(against, variant)], owners, 0)
    checked = find_player(agent, variant).checked(variant, TABLES)
    done, offered = np.zeros((2, 2, STAGES))
    room.deal(room.rows)
    while len(rows := ((room.seats != NOBODY) & (room.tables.steps < STAGES * DECISIONS_A_STAGE)).nonzero()[0]):
        probs = checked.answer(room.observations, room.masks, room.seats, rows)
        views, stages = variant.views(room.observations[rows]), room.tables.steps[rows] // DECISIONS_A_STAGE
        may_pad = (room.masks[rows, bullshit_state.DONE] == 1) & (views["lying"] == 0) & (views["hand"][:, 0] == 0)
        in_doubt = (views["asking"] == 1) & (views["certain_lie"] == 0) & (views["last_play"] == 0)
        chosen = 1 - probs[:, bullshit_state.DONE], probs[:, bullshit_state.CALL]
        for kind, counted in enumerate((may_pad, in_doubt)):
            done[kind] += np.bincount(stages[counted], chosen[kind][counted], STAGES)
            offered[kind] += np.bincount(stages[counted], minlength=STAGES)
        room.play(rows, sample(room.rngs, rows, probs))
    return done / np.where(offered >= FEWEST_DECISIONS, offered, np.nan)


def plot_lies_and_calls(agent: str) -> dict[str, bytes]:
    variant, x = Variant("bullshit", {}), (np.arange(STAGES) + 0.5) * DECISIONS_A_STAGE
    found = {f"{kind} (three of {bot})": lies_and_calls(variant, agent, bot) for kind, bot in TABLES_OF.items()}
    pictures = {}
    for number, (name, title) in enumerate(BULLSHIT_PLOTS.items()):
        axes = plots.new_axes(title, "decisions made at the table", "chance", (4.8, 3.4))
        for table, chances in found.items():
            axes.plot(x, chances[number], "o-", markersize=4, label=table)
        axes.set_ylim(bottom=0)
        pictures[f"bullshit-{name}"] = plots.as_png(axes)
    return pictures


def main(
    parts: Annotated[list[str] | None, typer.Argument()] = None, games: int = 20_000, docs: Path = Path("docs")
) -> None:
    parts, blocks = parts or ["cards", "advice", "skills", "plots"], {}
    if "cards" in parts:
        blocks["stopping card"] = card("four_pints", 8)
        blocks["stopping card on another list"] = card("four_pints", 8, cards=str(OTHER_LIST))
        blocks["calling card"] = card("bullshit", 12)
    if "advice" in parts:
        blocks |= {f"{game} advice": advice(game, games // 5) for game in ADVICE}
    if "skills" in parts:
        blocks["skills"] = skills(games)
    for name, png in plot_lies_and_calls(POLICY).items() if "plots" in parts else ():
        write_whole(docs / "images" / f"{name}.png", png)
    page = (docs / "learned.md").read_text("utf-8")
    for name, block in blocks.items():
        page = fill_block(page, name, block)
    write_whole(docs / "learned.md", page)


if __name__ == "__main__":
    typer.run(main)
