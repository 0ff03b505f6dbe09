"""Lines for a person to read in a terminal of any width, and what the person types."""

import shutil
import sys
import textwrap
from collections.abc import Iterator

from pubzoo.envs.core.errors import plain

HANGING_INDENT = "    "
_GLUE = "\N{NO-BREAK SPACE}"


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _wrapped(lines: tuple[str, ...]) -> Iterator[str]:
    """Broken between words, but never between a card and its count. Entries hang; sentences do not."""
    width = shutil.get_terminal_size().columns
    for line in lines:
        indent = "" if line.endswith((".", ":")) and not line.startswith(("-", " ", ">")) else HANGING_INDENT
        glued = plain(line).replace(" (×", f"{_GLUE}(×")
        for part in textwrap.wrap(glued, width, subsequent_indent=indent, break_on_hyphens=False) or [""]:
            yield part.replace(_GLUE, " ")


def show(*lines: str) -> None:
    print(*_wrapped(lines), sep="\n")


def page(*lines: str) -> None:
    """As `show`, but a screenful at a time."""
    screenful = max(shutil.get_terminal_size().lines - 2, 1)
    for number, line in enumerate(_wrapped(lines)):
        if number and number % screenful == 0 and is_interactive() and read_line("[Enter for more, q to stop] ") != "":
            return
        print(line)


def read_line(prompt: str) -> str | None:
    """None once there is no one to answer: at the end of the input, on Ctrl-C, or when the terminal has closed."""
    try:
        return input(prompt).strip()
    except (EOFError, OSError, KeyboardInterrupt):
        return None


def stand_in_note(seat: str) -> str:
    return f"{seat} named no legal move, so a random one stood in."
