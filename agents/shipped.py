"""The policies that come with pubzoo.

A file is named GAME.FAMILY-NUMBER.safetensors, and is the agent FAMILY:NUMBER. Files for other options add a word
before the suffix. A file named by its game alone is `pretrained:1`.
"""

from collections import defaultdict
from pathlib import Path

from pubzoo.envs.core.game import Game

SHIPPED = Path(__file__).with_name("pretrained")
PRETRAINED = "pretrained"


def shipped_files(game: Game) -> dict[str, list[Path]]:
    """Each name's files, with that for the default options first. `pretrained` is the newest of its family."""
    files = defaultdict(list)
    for path in sorted(SHIPPED.glob(f"{game.id}.*safetensors"), key=lambda path: (len(path.suffixes), path.name)):
        name = path.suffixes[0][1:].replace("-", ":") if len(path.suffixes) > 1 else f"{PRETRAINED}:1"
        files[name].append(path)
    if numbers := [int(name.partition(":")[2]) for name in files if name.startswith(PRETRAINED)]:
        files[PRETRAINED] = files[f"{PRETRAINED}:{max(numbers)}"]
    return dict(sorted(files.items()))
