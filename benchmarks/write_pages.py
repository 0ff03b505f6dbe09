"""Measure the docs' figures, and write them into their pages: python benchmarks/write_pages.py [NAME ...]

Each is measured by a script in this folder, which has options of its own. All of them take hours.
"""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

SCRIPTS = {
    "decisions": "timing.py decisions",
    "calls": "timing.py calls",
    "drawn_lists": "timing.py lists",
    "bots": "timing.py bots",
    "waiting": "waiting.py",
    "browser": "tables.py",
    "other_lists": "other_lists.py recipe",
    "general_policy": "other_lists.py general",
    "training_speed": "timing.py training",
    "table_sizes": "table_sizes.py",
    "kings_choices": "kings_choices.py",
    "generalisation": "generalisation.py",
    "methods": "methods.py",
    "equilibria": "equilibria.py",
    "analyser": "analyser.py",
    "learned": "what_was_learned.py",
    "results": "results_page.py",
}
HERE = Path(__file__).resolve().parent


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(SCRIPTS)}; all by default.")] = None,
) -> None:
    """Run each benchmark in a process of its own, so that none slows the next. A failure does not stop the rest."""
    for name in set(names or ()) - SCRIPTS.keys():
        raise typer.BadParameter(f"there is no {name!r}; choose from: {', '.join(SCRIPTS)}")
    failed = []
    for name in names or SCRIPTS:
        script, *words = SCRIPTS[name].split()
        print(f"python benchmarks/{SCRIPTS[name]}", flush=True)
        if subprocess.run([sys.executable, HERE / script, *words], cwd=HERE.parent).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Not written: {', '.join(failed)}")


if __name__ == "__main__":
    typer.run(main)
