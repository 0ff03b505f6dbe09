"""Finding the move in what a person typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.errors import IllegalMove
from pubzoo.envs.episodes.position import Position


def plain_move(text: str) -> str:
    """Without the differences of case, spacing and spelling that mean nothing in a move."""
    text = unicodedata.normalize("NFC", text).casefold().replace("£", "")
    text = re.sub(r"\bplayer (?=\d)", "player_", " ".join(text.split()))
    return text.replace("[ ", "[").replace(" ]", "]")


def spellings(moves: Collection[str], shortened: bool = False) -> dict[str, str]:
    """The move that each spelling means. A move's own name comes first; any other must fit only one move."""
    others = []
    for move in moves:
        forms = {plain_move(move), re.sub(" t$", " 10", plain_move(move))}
        if shortened:
            forms |= {form.replace("player_", "") for form in forms}
            forms |= {form.partition(" ")[2] for form in forms} - {""}
        others += [(form, move) for form in forms]
    fits = Counter(form for form, _ in others)
    return {form: move for form, move in others if fits[form] == 1} | {plain_move(move): move for move in moves}


def could_be_numbered(moves: Collection[str]) -> bool:
    """Whether a menu's numbers could not be taken for a rank, a coin, a seat or an amount."""
    return not any(re.search(r"\d", move) or move.rpartition(" ")[2] in RANK_NAMES for move in moves)


def read_moves(position: Position, typed: str) -> list[int]:
    """The actions that the mover means: one move, whose verb may be left out, or a whole play of several.

    The position is unchanged, so a play that is wrong part-way is not half made.
    """
    moves = position.legal_moves()
    if move := spellings(moves, shortened=True).get(plain_move(typed)):
        return [moves[move]]
    ends_play = position.variant.game.guide.ends_play
    verbs = {plain_move(move).partition(" ")[0] for move in moves if " " in move}
    words = [word for word in plain_move(typed.replace(",", " ")).split() if word not in verbs]
    if words[-1:] == [ends_play]:
        words.pop()
    if not (ends_play and verbs and words):
        raise IllegalMove(f"{typed!r:.80} is not a move here")
    return _whole_play(Position(position.variant, position.state), words, ends_play)


def _whole_play(trial: Position, words: list[str], ends_play: str) -> list[int]:
    mover, actions = trial.mover, list[int]()
    for word in [*words, ends_play]:
        if trial.mover != mover:
            if len(actions) < len(words):
                raise IllegalMove(f"{len(words)} is too many: this play ends at {len(actions)}")
            break
        moves = trial.legal_moves()
        if not (move := spellings(moves, shortened=True).get(word)):
            fault = "cannot be played that many times" if word in words[: len(actions)] else "is not a move here"
            raise IllegalMove(f"{word!r:.80} {fault}")
        actions.append(moves[move])
        trial.play(moves[move])
    return actions
