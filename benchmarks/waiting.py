"""How long a user waits: the first start of each game, later starts, and a 20,000-game comparison.

python benchmarks/waiting.py
"""

import os
import subprocess
import sys
import tempfile
import time

import pubzoo

START = "import pubzoo; env = pubzoo.make('{}'); env.reset(); env.step(min(env.legal_moves().values()))"


def seconds(*words: str, **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    print("| game | first start | later starts | `pretrained` against `expert` | against itself |")
    print("|---|---|---|---|---|")
    for name in sys.argv[1:] or pubzoo.games():
        with tempfile.TemporaryDirectory() as empty:
            first, later = (seconds("-c", START.format(name), PUBZOO_CACHE_DIR=empty) for _ in range(2))
        compare = ("-m", "pubzoo", "compare", "--env", name, "--agent", "pretrained", "--games")
        seconds(*compare, "2")  # compiles
        mixed, networks = (seconds(*compare, "20000", "--against", rival) for rival in ("expert", "pretrained"))
        print(f"| {name} | {first:.0f} s | {later:.1f} s | {mixed:.1f} s | {networks:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
