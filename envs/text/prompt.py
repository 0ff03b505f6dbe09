"""A game in words that are enough to play from. All but the table comes from a seat's observation and history."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pubzoo.envs.core.game import TYPED_ONLY, Seen
from pubzoo.envs.core.records import Record
from pubzoo.envs.core.scene import counted
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Chronicle
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.text.scenes import table_lines
from pubzoo.envs.variant import Variant

PROMPT_WORDS = 1900  # the history gives way, from its start, to keep a prompt within these
HISTORY_LINES = 120
SERIES_WORDS = 800  # more, for the earlier games of a series
HISTORY_TITLE = "What you have seen"
HOW_TO_REPLY = "Reply with the name of one move, in square brackets. You may think aloud first."
GOALS = {
    "win": "Your goal is to win, and a tie shares the win.",
    "margin": "Your goal is a wide margin: your reward is your score minus the average of the others' scores.",
    "score": "Your goal is your own score, whatever the others get: that is your reward.",
}


def _passages(text: str, typed: bool) -> str:
    return "".join(text.split(TYPED_ONLY)[:: 1 if typed else 2])


def rules_text(variant: Variant, typed: bool = True) -> str:
    """The rules and the goal, true for the variant's options, as plain Markdown. `typed`: with how to spell moves."""
    game, options = variant.game, variant.options
    opening = f"This is {game.title}, for {variant.players} players. Play goes to the left"
    opening += ", by rising seat number." if typed else "."
    rules = game.guide.rules(options) or "This game comes with no written rules. The highest score wins."
    limit = f"A game that reaches move {options.max_steps:,} stops there, and is scored as it stands."
    return f"{opening}\n\n{_passages(rules, typed)}\n\n{GOALS[options.reward]} {limit}"


def _seen(position: Position, seat: int) -> Seen:
    variant, names = position.variant, position.variant.seat_names
    return Seen(variant.options, variant.named_view(position.observe(seat)), names[seat:] + names[:seat])


def _fields(kind: type[Record], view: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """A view's fields with their meanings, leaving out those that are all zero."""
    for name, (element, field) in kind.declared.items():
        value = view[name]
        if not issubclass(element, Record):
            if _any_set(value):
                yield f"{prefix}{name} = {value}: {field.meaning}"
        elif field.shape:
            for index, inner in enumerate(value):
                yield from _fields(element, inner, f"{prefix}{name}.{index}.")
        else:
            yield from _fields(element, value, f"{prefix}{name}.")


def _any_set(value: Any) -> bool:
    return any(map(_any_set, value)) if isinstance(value, list) else bool(value)


def notes(position: Position, seat: int) -> list[str]:
    """What the seat's observation holds beyond the table: counts, odds, and what it remembers."""
    game, seen = position.variant.game, _seen(position, seat)
    return game.guide.notes(seen) if game.guide.notes else list(_fields(game.view, seen.view))


def explained_moves(position: Position) -> dict[str, str]:
    """The mover's legal moves, with what each does. An explanation may be empty."""
    if position.mover == NOBODY:
        return {}
    seen = _seen(position, position.mover)
    return {move: position.variant.game.guide.explain(seen, move) for move in position.legal_moves()}


def alike(explained: Mapping[str, str]) -> dict[str, list[str]]:
    """The moves that share each explanation."""
    groups: dict[str, list[str]] = {}
    for move, explanation in explained.items():
        groups.setdefault(explanation, []).append(move)
    return groups


def retold(variant: Variant, history: Iterable[str], typed: bool = True) -> list[str]:
    """Lines of a history, each with anything that a newcomer must be told to follow it."""
    asides = ((line, variant.game.guide.aside(variant.options, line)) for line in history)
    return [f"{line} ({_passages(aside, typed)})" if aside else line for line, aside in asides]


def briefing(variant: Variant, seat: int) -> str:
    """The part of a prompt that never changes."""
    return f"You are {variant.seat_names[seat]} in a card game.\n\n## Rules\n{rules_text(variant)}"


def situation(position: Position, seat: int) -> str:
    """The end of a prompt: the table, the notes, and the moves if the seat is to move."""
    sections = {
        f"The table, after {counted(position.table.steps, 'move')}": table_lines(position, seat),
        "What else you know": notes(position, seat),
    }
    if seat == position.mover:
        groups = alike(explained_moves(position)).items()
        moves = [" ".join(f"[{move}]" for move in group) + f": {text}" * bool(text) for text, group in groups]
        sections["Your moves"] = [*moves, "", HOW_TO_REPLY]
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def seat_prompt(position: Position, chronicle: Chronicle, seat: int) -> str:
    """All that a seat needs to choose its move, with as much of its latest history as fits."""
    start, end = briefing(position.variant, seat), situation(position, seat)
    history = retold(position.variant, chronicle.history(seat, -HISTORY_LINES - 1))
    room, recent = PROMPT_WORDS - len(start.split()) - len(end.split()), list[str]()
    for line in reversed(history[-HISTORY_LINES:]):
        if (room := room - len(line.split())) < 0:
            break
        recent.insert(0, line)
    title = HISTORY_TITLE + " lately" * (len(recent) < len(history))
    return "\n\n".join([start, "\n".join([f"## {title}", *recent]), end])


class EarlierGame(NamedTuple):
    winners: list[str]
    scores: str
    story: list[str]  # as the seat saw it


def with_earlier_games(prompt: str, games: Sequence[EarlierGame]) -> str:
    """A seat's prompt, with who has won a series' games so far, and as many of the latest games as fit."""
    if not games:
        return prompt
    wins = Counter(winner for game in games for winner in game.winners)
    tally = ", ".join(f"{name} {count}" for name, count in wins.most_common())
    room, recent = SERIES_WORDS, list[str]()
    for number, game in reversed(list(enumerate(games, 1))):
        told = "\n".join([f"### Game {number}", *game.story, f"Scores: {game.scores}"])
        if (room := room - len(told.split())) < 0 and recent:
            break
        recent.insert(0, told)
    opening = f"You have played {counted(len(games), 'game')} against these same players. Won or shared: {tally}."
    rules, title, rest = prompt.partition(f"## {HISTORY_TITLE}")
    return "\n".join([f"{rules}## Earlier games", opening, *recent, "", title + rest])
