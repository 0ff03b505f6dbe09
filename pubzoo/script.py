"""Files such as `evaluate/gauntlet.py` also run as scripts, each as the command of its name."""

import runpy
import sys


def run_command(*words: str) -> None:
    """Become `pubzoo WORDS`, followed by the script's own arguments. It ends the process."""
    sys.argv[1:1] = words
    runpy.run_module("pubzoo", run_name="__main__")
