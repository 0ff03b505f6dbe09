"""What `pubzoo.learn` returns."""

from pathlib import Path
from typing import TYPE_CHECKING

from pubzoo.envs.core.errors import BadInput
from pubzoo.evaluate.compare import Comparison, comparison_blocks
from pubzoo.terminal import Block, as_html, as_text
from pubzoo.train.runs.run_files import Summary, read_summary

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # before Python 3.12, only this can be subclassed


class RunPath(_Path):
    """A run's folder, as a `pathlib.Path`. At a prompt or in a notebook it shows the table that the run ended with.

    `str(run)` is the path, as for any other, so `print(run)` gives that and `print(repr(run))` the table.
    """

    @property
    def results(self) -> list[Comparison]:
        """The rows of that table: the policy against each baseline."""
        return Summary.model_validate(read_summary(self)).results

    def _blocks(self) -> list[Block]:
        try:
            return [f"Run folder: {self}", *comparison_blocks(self.results)]
        except BadInput:  # a path that was made from this one, or a run that has not finished
            return []

    def __repr__(self) -> str:
        return as_text(self._blocks()) or repr(Path(self))

    def _repr_html_(self) -> str:
        return as_html(self._blocks() or [str(self)])
