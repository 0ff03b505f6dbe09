"""The policies that come with pubzoo.

A file is named GAME.FAMILY-NUMBER.safetensors, and is the agent FAMILY:NUMBER. Files for other options add a word
before the suffix. The word `2-players` keeps a file for tables of that size, where it comes first. A number that has
only such files plays other sizes as the number before it does. The word `start` marks the weights that another file
was trained on from; they come after it, and so never play. A file named by its game alone is `pretrained:1`.
"""

from collections import defaultdict
from pathlib import Path

from pubzoo.agents.house_rules import inheritance
from pubzoo.agents.networks.policy_file import ANY_OPTIONS
from pubzoo.envs.core.game import Game
from pubzoo.envs.variant import Variant

SHIPPED = Path(__file__).parents[1] / "pretrained"
PRETRAINED, GENERAL = "pretrained", "general"


def _sizes(path: Path) -> set[str]:
    return {word for word in path.suffixes if word.endswith("-players")}


def shipped_files(game: Game) -> dict[str, list[Path]]:
    """Each name's files, with that for the default options first.

    `pretrained` is the newest of its family, and after that the newest `general`, which fits any level.
    A house rule has those of the game that it was made from.
    """
    files = defaultdict(list)
    for path in sorted(SHIPPED.glob(f"{game.id}.*safetensors"), key=lambda path: (len(path.suffixes), path.name)):
        name = path.suffixes[0][1:].replace("-", ":") if len(path.suffixes) > 1 else f"{PRETRAINED}:1"
        files[name].append(path)
    for name, paths in list(files.items()):
        if all(map(_sizes, paths)):
            family, _, number = name.partition(":")
            files[name] = files[f"{family}:{int(number) - 1}"] + paths
    for family in (PRETRAINED, GENERAL):
        if numbers := [int(name.partition(":")[2]) for name in files if name.startswith(f"{family}:")]:
            files[PRETRAINED] = files[PRETRAINED] + files[f"{family}:{max(numbers)}"]
    inherits = None if files else inheritance(game)
    return shipped_files(inherits.parent) if inherits else dict(sorted(files.items()))


def pretrained_names(game: Game) -> list[str]:
    """The numbered names that `pretrained` stands for. It means the first that fits."""
    files = shipped_files(game)
    names = [name for name in files if name != PRETRAINED and files[name][0] in files[PRETRAINED]]
    return sorted(names, key=lambda name: (files[PRETRAINED].index(files[name][0]), -len(files[name])))


def files_at_table(variant: Variant) -> dict[str, list[Path]]:
    """As `shipped_files`, with those for this number of players first, and none that is for another."""
    sizes = {f".{member.players}-players" for member in variant.members}

    return {
        name: [path for wanted in (sizes, set()) for path in paths if _sizes(path) == wanted]
        for name, paths in shipped_files(variant.game).items()
    }


def is_general(path: str | Path) -> bool:
    return isinstance(path, Path) and f".{GENERAL}-" in path.name


def playing_name(name: str, game: Game) -> str:
    """A policy that a house rule inherits was not trained on it, and so plays as NAME@any."""
    return f"{name}@{ANY_OPTIONS}" if inheritance(game) and name in shipped_files(game) else name


def shipped_names(game: Game) -> list[str]:
    inherits = inheritance(game)
    return [playing_name(name, game) for name in shipped_files(game) if not inherits or inherits.policies]
