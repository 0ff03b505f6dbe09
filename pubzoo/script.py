"""Files such as `evaluate/gauntlet.py` also run as scripts, each as the command of its name."""

import importlib.resources
import sys
from pathlib import Path

from pubzoo.cli import main


def run_command(*words: str) -> None:
    """Become `pubzoo WORDS`, followed by the script's own arguments. It ends the process."""
    sys.argv[1:1] = words
    main()


def run_trainer(script: str) -> None:
    """`train/ppo.py` as a script. A copy that differs from the installed file is trained with as a user's own."""
    installed = importlib.resources.files("pubzoo.train") / "ppo.py"
    edited = Path(script).read_text("utf-8") != installed.read_text("utf-8")
    run_command("train", *["--algorithm", f"{script}:SelfPlayPPO"] * edited)
