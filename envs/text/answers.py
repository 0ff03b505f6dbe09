"""Finding the move that a language model chose. Only its final answer counts, never a move that it weighed."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pubzoo.envs.text.typed import plain_move, spellings

DECORATION = " .!*`'\"_#>$"

_THOUGHT = r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratch_?pad|inner_monologue)"
# Each family of models marks its thinking in its own way.
_OPENS = (
    rf"[<◁]\|?(?:\w+:|begin_of_|start_)?{_THOUGHT}(?:\s[^<>]{{0,80}})?\|?[>▷]",
    r"\[think(?:ing)?\]",
    rf"<\|channel\|?>(?:{_THOUGHT}|commentary)",
    rf"```{_THOUGHT}",
)
_CLOSES = (
    rf"[<◁]\|?(?:/(?:\w+:)?|end_of_|end_){_THOUGHT}\s?\|?[>▷]",
    r"\[/think(?:ing)?\]",
    r"<\|channel\|>final<\|message\|>|assistantfinal|<channel\|>",
)
_THINKING_MARK = re.compile(f"(?P<opens>{'|'.join(_OPENS)})|{'|'.join(_CLOSES)}", re.IGNORECASE)
_FENCED_THINKING = re.compile(rf"```{_THOUGHT}(.*?)```", re.IGNORECASE | re.DOTALL)
_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>")
_MARKED_ANSWER = re.compile(r"(?:<answer>|\\boxed\{(?:\\text\{)?)\s*\[?([^<{}]{1,80}?)\]?\s*(?:</answer>|\})")
_FINAL = re.compile(r"(?:\b(?:final|my) |^[*# ]*)(?:answer|move|choice)\**:|\bfinal (?:answer|move) is\b", re.I | re.M)
_OPENS_WITH_MOVE = re.compile(r"[\s*]*\[[^\]]+\][* \r]*(?:[.,\n]|because|since)")
_CLAUSE_END = re.compile(r"[\n:]|[.?!] ")
_REJECTING = re.compile(r"(?:\b(?:not|never|avoid|than|instead of|or)|n['’]t)(?: (?:to|play|choose|a))* \**$")


def text_of(content: Any) -> str:
    """A reply as text. Of a chat API's list of parts, those that are not text, such as thinking, are left out."""
    if isinstance(content, list):
        return "".join(map(text_of, content))
    if isinstance(content, Mapping) and content.get("type", "text") in ("text", "output_text"):
        return "" if content.get("thought") else text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def _after_thinking(reply: str) -> str | None:
    """The last stretch of a reply that is not thinking, or None if it ends in mid-thought."""
    reply = _FENCED_THINKING.sub(r"<think>\1</think>", reply)
    answer, depth, start = "", 0, 0
    for mark in _THINKING_MARK.finditer(reply):
        if mark["opens"] and not depth:
            answer = reply[start : mark.start()].strip() or answer
        elif not depth:  # the chat template opened it, before the reply began
            answer = ""
        depth, start = depth + 1 if mark["opens"] else max(depth - 1, 0), mark.end()
    return None if depth else _SPECIAL_TOKEN.sub("", reply[start:].strip() or answer)


def _final_move(answer: str, meanings: dict[str, str]) -> tuple[str | None, str]:
    *weighing, conclusion = _FINAL.split(_MARKED_ANSWER.sub(r"[\1]", answer))
    text = plain_move(conclusion)
    if alone := meanings.get(text) or meanings.get(text.strip(DECORATION)):
        return alone, ""
    place, spelling = max((text.rfind(f"[{spelling}]"), spelling) for spelling in meanings)
    before, after = (text[:place], text[place + len(spelling) + 2 :]) if place >= 0 else ("", text)
    if named := re.findall(r"\[([^\[\]]{1,80})", after):
        return None, f"{named[-1]!r} is not one of your moves."
    if place < 0:
        return None, "It named no move." if answer.strip() else "It was empty."
    rivals = tuple(f"[{other}]" for other, move in meanings.items() if move != meanings[spelling])
    if before.rstrip(" ,;/|*-`").endswith(rivals) or (weighing and any(rival in before for rival in rivals)):
        return None, "It listed several moves."
    last_words = plain_move(_CLAUSE_END.split(conclusion.strip())[-1]).strip(DECORATION)
    doubted = _REJECTING.search(before[-80:]) or after.startswith("?") or f"[{last_words}]" in rivals
    answered_first = _OPENS_WITH_MOVE.match(conclusion) and text.lstrip("*").startswith(rivals)
    if doubted or (answered_first and after.strip(DECORATION)):
        return None, "It did not end with the move that you choose."
    return meanings[spelling], ""


def read_reply(reply: str, moves: Collection[str], cut_off: bool = False) -> tuple[str | None, str]:
    """The one of `moves` that a reply ends on, in square brackets or alone.

    Where there is none, the second item tells the model why, and what to reply.
    """
    answer = None if cut_off else _after_thinking(reply)
    move, fault = (None, "It stopped before its answer.") if answer is None else _final_move(answer, spellings(moves))
    return move, fault and f"{fault} Reply with one of these: {' '.join(f'[{move}]' for move in moves)}"
