"""docs/api.md, from the docstrings."""

import dataclasses
import functools
import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any

import pubzoo
from pubzoo.benchmarks.pages.markdown import markdown_table

# Besides what `pubzoo` exports: the objects that its calls return, and calls that stay where a release had them.
RETURNED = [
    "pubzoo.envs:TableEnv",
    "pubzoo.envs:Batch",
    "pubzoo.agents.seat:Seat",
    "pubzoo.adapters.gym:SeatEnv",
    "pubzoo.adapters.gym:SeatVectorEnv",
    "pubzoo.adapters.sb3:SeatVecEnv",
    "pubzoo.evaluate.compare:Comparison",
    "pubzoo.evaluate.gauntlet:Gauntlet",
    "pubzoo.evaluate.tournament:Tournament",
    "pubzoo.agents.analysis.analyser:Analysis",
    "pubzoo.agents.analysis.analyser:Move",
    "pubzoo.evaluate.review:Review",
    "pubzoo.evaluate.review:Choice",
    "pubzoo.train.experiments.exploit:Exploit",
]
IN_MODULES = [
    "pubzoo.testing:check_game",
    "pubzoo.train.config:resolve",
    "pubzoo.train.job:train",
    "pubzoo.train.job:resume",
    "pubzoo.adapters.sb3:Sb3Policy",
]
# By module of `pubzoo.envs`: what it is for, and its public names.
FOR_GAMES = {
    "core.game": ("The contract", "Game Guide Levels Seen"),
    "core.compiled": ("Compiled functions", "kernel widen"),
    "core.pointers": ("Working space in a kernel", "scratch"),
    "core.records": (
        "States and views",
        "Record array derived feature flag Long Bits Bools Bytes Ints Longs Floats Doubles Mask",
    ),
    "core.table": ("Seats, scores and the mover", "Table left_of seat_at places_from clock NOBODY MAX_SEATS"),
    "core.cards": (
        "Decks and playing cards",
        "Deck fresh_deck clear add stack draw forget_order refill_by_rank copies_in rank_of suit_of card_of "
        "CARDS RANKS SUITS NO_CARD CARD_NAMES RANK_NAMES TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING "
        "ACE CLUBS DIAMONDS HEARTS SPADES",
    ),
    "core.rng": ("Other luck, from `table.rng`", "below uniform happens weighted"),
    "core.events": ("What happened, and who saw it", "event announce tell only all_but SPECTATOR"),
    "core.options": ("Options", "Options Settings seats reward from_file Reward Drinks Chance Beer"),
    "core.setups": ("Stated positions", "Setup Count SeatNumber CardName card_number require"),
    "core.scene": (
        "The table as it is shown",
        "Scene Row Place Piece card rank_cards rank_counts pile seat_name counted",
    ),
    "parts.drinks": ("Drinks, and aiming them", "drink social Gift give allow_others aimed_at aimed_moves"),
    "parts.hands": ("A hand of playing cards", "Hand holds put take_rank add_hand empty audit_hand cards_in"),
    "parts.rivals": ("A view of who is winning", "RivalView rival_feature show_rival best_rival_score"),
    "parts.guide": ("Words for a `Guide`", "paragraphs drinks drinks_score copies seats_with"),
}
HOUSE_RULES = """\
A [house rule](adding-a-game.md#a-house-rule) may also use a game's `GAME`, its modules `state`, `rules` and `view`,
and the `BASELINES` in `pubzoo.agents.baselines.NAME`."""
# Any other class shows the methods that have a docstring.
METHODS = {
    "SelfPlayPPO": ["learn", "predict", "save", "load", "as_policy", "get_env", "collect_rollouts", "train", "losses"],
    "Seat": ["legal_moves", "view", "history", "scores", "winners", "text", "rules_text", "prompt", "resample"],
}

INTRODUCTION = """\
# API

This page is generated from the docstrings. `[tables, features]` is an array's shape,
and the [glossary](glossary.md) explains the words.

**What is public**, and so keeps working in later releases:

- every name on this page, and the methods that these classes have from PettingZoo, Gymnasium and SB3;
- the commands, flags, settings and JSON keys that the docs name, and the registered ids, such as `pubzoo/bullshit-v0`;
- the [parts for a game of your own](#for-a-game-of-your-own);
- `env.variant`, `tables.variant`, `tables.states`, and a loaded agent's `policy`.

Anything else may change. A public module that moves keeps its old import.
"""


def exports() -> dict[str, Any]:
    return {name: getattr(pubzoo, name) for name in sorted({*pubzoo.__all__, *pubzoo._LAZY}, key=str.casefold)}


class _Elided:
    def __repr__(self) -> str:
        return "..."


def _signature(function: Any) -> str:
    """Without the types: the docstrings give the shapes."""

    def bare(parameter: inspect.Parameter) -> inspect.Parameter:
        has_no_words = parameter.default is not parameter.empty and repr(parameter.default).startswith("<")
        return parameter.replace(annotation=parameter.empty, default=_Elided() if has_no_words else parameter.default)

    if not inspect.isfunction(inspect.unwrap(function)):
        return ""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([bare(one) for one in parameters if one.name not in ("self", "cls")]))


def own_docstring(thing: Any) -> str:
    """Neither an inherited one, nor the one that `dataclass` makes up."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def _members(kind: type) -> Iterator[str]:
    """The fields, methods and properties."""
    if dataclasses.is_dataclass(kind):
        fields = [f"`{field.name}`" for field in dataclasses.fields(kind) if not field.name.startswith("_")]
        yield f"- Fields: {', '.join(fields)}."
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("pubzoo.")]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        member = getattr(member, "__func__", member)
        documented = inspect.isfunction(member) or isinstance(member, property | functools.cached_property)
        text = " ".join(own_docstring(member).split()) if documented and not name.startswith("_") else ""
        if name in METHODS.get(kind.__name__, [name] * bool(text)):
            yield f"- `{name}{_signature(member)}`: {text}".removesuffix(": ")


def _own_constructor(kind: type) -> Any:
    constructor = inspect.getattr_static(kind, "__init__")
    return constructor if getattr(constructor, "__module__", "").startswith("pubzoo.") else None


def _entry(title: str, name: str, thing: Any, called: bool = True) -> str:
    is_class = isinstance(thing, type)
    signature = _signature(_own_constructor(thing) if is_class else thing) if called else ""
    call = f"```python\n{name}{signature}\n```" if signature else ""
    parts = [f"### {title}", call, own_docstring(thing), "\n".join(_members(thing)) if is_class else ""]
    return "\n\n".join(filter(None, parts))


def _parts_for_games() -> str:
    rows = []
    for module, (purpose, names) in FOR_GAMES.items():
        found = [name for name in names.split() if pkgutil.resolve_name(f"pubzoo.envs.{module}:{name}") is not None]
        rows.append([f"`pubzoo.envs.{module}`", purpose, ", ".join(f"`{name}`" for name in found)])
    return markdown_table(["module", "for", "names"], rows)


def api_page() -> str:
    exported = exports()
    index = ", ".join(f"[{name}](#{name.lower()})" for name in exported)
    parts = [INTRODUCTION.rstrip(), "## What `pubzoo` exports", index]
    parts += [_entry(name, f"pubzoo.{name}", thing) for name, thing in exported.items()]
    parts.append("## What those calls return")
    for kind in map(pkgutil.resolve_name, RETURNED):
        if kind.__name__ not in exported:
            parts.append(_entry(kind.__name__, kind.__name__, kind, called=kind.__module__.endswith(".gym")))
    contract = own_docstring(pkgutil.resolve_name("pubzoo.agents.torch_networks")).partition("\n\n")[2]
    parts += ["## A network of your own", contract, "## In other modules"]
    parts += [_entry(name := path.replace(":", "."), name, pkgutil.resolve_name(path)) for path in IN_MODULES]
    parts += ["## For a game of your own", _parts_for_games(), HOUSE_RULES]
    return "\n\n".join(parts) + "\n"
