"""People's names, which may be in any script and hold any emoji."""

import unicodedata
from collections.abc import Sequence

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.episodes.record import Sitter
from pubzoo.web import limits

_CONTROLS = ("Cc", "Cs")  # Unicode's categories
_TURNS_TEXT_ROUND = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")  # its bidirectional classes
_UNSEEN = ("Cf", "Mn", "Me")  # parts of a letter or of an emoji, such as a flag
_PARTS_OF_A_LETTER = 8


def checked_names(sitters: Sequence[Sitter]) -> list[Sitter]:
    checked = [Sitter(name=_person_name(sitter.name), person=True) if sitter.person else sitter for sitter in sitters]
    people = [sitter.name.casefold() for sitter in checked if sitter.person]
    if len(set(people)) < len(people):
        raise BadInput("two people have the same name. Change one, since results are kept by name")
    return checked


def _person_name(given: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", given).split())
    letters = sum(unicodedata.category(letter) not in _UNSEEN for letter in name)
    if not 1 <= letters <= limits.LETTERS_IN_A_NAME or len(name) > _PARTS_OF_A_LETTER * letters:
        raise BadInput(f"give each person a name of 1 to {limits.LETTERS_IN_A_NAME} characters")
    for letter in name:
        if unicodedata.category(letter) in _CONTROLS or unicodedata.bidirectional(letter) in _TURNS_TEXT_ROUND:
            raise BadInput("a name holds an invisible sign. Type it again, in place of pasting it")
    return name
