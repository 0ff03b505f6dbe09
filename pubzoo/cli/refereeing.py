"""What every command that plays games shares: the time limit, the progress bar, and telling of trouble."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from pubzoo.cli import shared
from pubzoo.outputs import save_record

if TYPE_CHECKING:
    from pubzoo.evaluate.compare import Comparison
    from pubzoo.evaluate.matches.referee import Referee

MoveSeconds = Annotated[
    float | None,
    Option(help="The time that your own bot has for a move: 30 by default, inf for no limit.", show_default=False),
]


@contextlib.contextmanager
def refereed(move_seconds: float | None) -> Iterator["Referee"]:
    from pubzoo.evaluate.matches.referee import Referee
    from pubzoo.terminal import progress_bar

    with progress_bar() as bar:
        task = bar.add_task("games")
        yield Referee(
            **shared.given(move_seconds=move_seconds),
            on_progress=lambda played, games: bar.update(task, completed=played, total=games),
        )


def tell_of_trouble(matches: Collection["Comparison"], referee: "Referee", folder: Path | None) -> None:
    """Say what went wrong, save a game of each agent that failed, and end with a status that says so."""
    from pubzoo.agents.text.agent import OutOfCalls
    from pubzoo.evaluate.compare import invalid_replies_in_words
    from pubzoo.terminal import say

    for line in invalid_replies_in_words(matches):
        say(line)
    for name, failure in sorted(referee.failures.items()):
        hint = ""
        try:
            if failure.record:
                path = save_record(failure.record, folder or Path(), "failure")
                hint = f" See it with: pubzoo replay {path}"
        except OSError as error:
            hint = f" The game could not be saved: {error.strerror}"
        out = " It is out, and forfeits all its games." * (name in referee.out)
        say(f"{str(failure).rstrip('.')}.{out}{hint}")
    if referee.stopped:
        say(f"Stopped early, so only the finished games count: {referee.why_stopped}")
    if not isinstance(referee.stopped, OutOfCalls | None):
        raise referee.stopped
    if referee.failures:
        raise Exit(1)
