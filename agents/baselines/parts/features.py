"""Reading a view that may have come from anywhere."""

from pubzoo.envs.core.compiled import kernel


@kernel
def count(feature: float, most: int) -> int:
    """A feature as an index or a loop's length: from 0 to `most`, whatever it holds."""
    return int(min(feature, most)) if feature > 0 else 0
