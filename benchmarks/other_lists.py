"""4 Pints on card lists that no tuning saw: python benchmarks/other_lists.py recipe | general"""

import tempfile
from pathlib import Path
from typing import Any

import typer

import pubzoo
from pubzoo.benchmarks.pages.markdown import markdown_table, write_block
from pubzoo.evaluate.stats.wording import percent
from pubzoo.train.runs.run_files import read_summary

FOLDER = Path(__file__).with_name("card_lists")
LISTS = {path.stem.replace("-", " "): str(path) for path in sorted(FOLDER.glob("*.toml"))}
TRAINING_SEED, DEALS_SEED, GAMES = 101, 2029, 20_000
WIN_RATE = f"win rate against `expert`, in {GAMES:,} games"

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def recipe() -> None:
    """A whole run on each list."""

    def cells(cards: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            run = pubzoo.learn("four_pints", out=folder, seed=TRAINING_SEED, workers=2, quiet=True, cards=cards)
            match = pubzoo.compare("four_pints", run, "expert", GAMES, DEALS_SEED, cards=cards)
            return [f"{read_summary(run)['train_seconds']:.0f} s", f"{match.win_rate:.1%}"]

    rows = ([name, *cells(cards)] for name, cards in LISTS.items())
    write_block("other lists", markdown_table(["card list", "training on two cores", WIN_RATE], rows))


@app.command()
def general() -> None:
    """The shipped policy for any list."""

    def row(name: str, players: int = 4, **options: Any) -> list[object]:
        match = pubzoo.compare("four_pints", "general:1", "expert", GAMES, DEALS_SEED, players=players, **options)
        return [name, players, percent(match.win_rate, match.win_rate_ci)]

    rows = [row("the test set", players, variants="test") for players in (2, 3, 4)]
    rows += [row("the default list"), *(row(name, cards=cards) for name, cards in LISTS.items())]
    write_block("general policy", markdown_table(["cards", "players", WIN_RATE], rows))


if __name__ == "__main__":
    app()
