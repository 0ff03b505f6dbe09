"""4 Pints' recipe on card lists that had no part in its tuning: python benchmarks/other_lists.py"""

import tempfile
from pathlib import Path

import pubzoo
from pubzoo.benchmarks.pages.markdown import markdown_table, write_block
from pubzoo.train.runs.run_files import read_summary

LISTS = Path(__file__).with_name("card_lists")
TRAINING_SEED, DEALS_SEED, GAMES = 101, 2029, 20_000


def row(cards: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        run = pubzoo.learn("four_pints", out=folder, seed=TRAINING_SEED, workers=2, quiet=True, cards=str(cards))
        match = pubzoo.compare("four_pints", run, "expert", GAMES, DEALS_SEED, cards=str(cards))
        return [cards.stem.replace("-", " "), f"{read_summary(run)['train_seconds']:.0f} s", f"{match.win_rate:.1%}"]


if __name__ == "__main__":
    header = ["card list", "training on two cores", f"win rate against `expert`, in {GAMES:,} games"]
    write_block("other lists", markdown_table(header, map(row, sorted(LISTS.glob("*.toml")))))
