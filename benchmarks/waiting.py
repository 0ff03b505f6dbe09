"""How long a user waits: the first start of each game, later starts, and a 20,000-game comparison.

python benchmarks/waiting.py [GAME ...]

With all games, it writes the first starts into the docs.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import fmean

import pubzoo
from pubzoo.benchmarks.pages.markdown import write_block
from pubzoo.envs.registry import find_game

START = "import pubzoo; env = pubzoo.make('{}'); env.reset(); env.step(min(env.legal_moves().values()))"


def seconds(*words: str, **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    print("| game | first start | later starts | `pretrained` against `expert` | against itself |")
    print("|---|---|---|---|---|")
    firsts = {}
    for name in sys.argv[1:] or pubzoo.games():
        with tempfile.TemporaryDirectory() as empty:
            first, later = (seconds("-c", START.format(name), PUBZOO_CACHE_DIR=empty) for _ in range(2))
        firsts[find_game(name).title] = first
        compare = ("-m", "pubzoo", "compare", "--env", name, "--agent", "pretrained", "--games")
        seconds(*compare, "2")  # compiles
        mixed, networks = (seconds(*compare, "20000", "--against", rival) for rival in ("expert", "pretrained"))
        print(f"| {name} | {first:.0f} s | {later:.1f} s | {mixed:.1f} s | {networks:.1f} s |", flush=True)
    if not sys.argv[1:]:
        quickest, *_, slowest = (
            f"{firsts[title]:.1f} s in {title}" for title in sorted(firsts, key=firsts.__getitem__)
        )
        mean = f"From an empty cache, the first `make` and step take {fmean(firsts.values()):.1f} s"
        write_block("first start", f"{mean}, as a mean over the games. They run from {quickest} to {slowest}.")


if __name__ == "__main__":
    main()
