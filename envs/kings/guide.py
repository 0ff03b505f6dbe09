"""A position of Kings, explained. `rulebook` has the rules."""

import re
from typing import Any

from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Row, counted
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.options import KingsOptions
from pubzoo.envs.kings.rulebook import STATEMENTS, card_effects, king_rules, rules
from pubzoo.envs.kings.words import RULE_NAMES, TRAIT_NAMES
from pubzoo.envs.parts import guide

WORDS = ["easy", "middling", "hard"]
SENDS = {"vroom": "pass the car on", "skert": "send the car back", "beep": "send the car across the table"}


def _can(can: dict[str, Any]) -> str:
    return (
        f"The can has {counted(can['cards'], 'card')} under its tab, and has taken "
        f"{counted(can['touches'], 'challenge')}, after which {can['put_back']} fell out and were put back. "
        f"It can take about {can['slack']:.1f} more strain, give or take {can['slack_spread']:.1f}."
    )


def _person(seen: Seen, name: str, player: dict[str, Any]) -> str:
    slips = ", ".join(f"{trait} {rate:.1f}" for trait, rate in zip(TRAIT_NAMES, player["clumsiness"], strict=True))
    facts = [slips]
    if player["wariness"] >= 0.01:
        facts.append(f"{player['wariness']:.0%} wary of questions")
    for label, known in (("has done", 1), ("has never done", 0)):
        numbers = [str(n) for n in range(len(seen.options.model.experiences)) if player["has_done"][n] == known]
        facts += [f"{label} {' '.join(numbers)}"] * bool(numbers)
    return f"{name}: {'; '.join(facts)}."


def _mini_game(seen: Seen) -> list[str]:
    view, phase = seen.view, seen.view["phase"].index(1)
    way = "left, in turn order" if view["clockwise"] else "right, against turn order"
    progress = {
        s.WATERFALL: f"The Waterfall flows {way}, and has lasted {counted(view['count'], 'beat')}.",
        s.DRIVING: f"The car is going {way}.",
        s.PICKING: f"These have had a go in this Moose: {', '.join(guide.seats_with(seen, 'had_a_go'))}.",
    }
    return [progress[phase]] if phase in progress else []


def notes(seen: Seen) -> list[str]:
    view, options = seen.view, seen.options
    in_force = [name for name, holds in zip(RULE_NAMES, view["rule"], strict=True) if holds]
    statements = [f"{n} {STATEMENTS[n]} ({rate:.0%})" for n, rate in enumerate(options.model.experiences)]
    return [
        *(f"The rule in force is `{name}`: {king_rules(options)[name]}." for name in in_force),
        *_mini_game(seen),
        *[_can(view["can"])] * options.can,
        f"Cards to be drawn before your own turn: {view['turns_until_own']}.",
        f"Things to have done, by number, and how many people have: {', '.join(statements)}.",
        "How often each player slips, as far as you can tell (1.0 is average), and what you know they have done:",
        *(_person(seen, name, player) for name, player in zip(seen.seats, view["players"], strict=False)),
    ]


def _statement(seen: Seen, number: int) -> str:
    own, *others = (player["has_done"][number] for player in seen.view["players"][: len(seen.seats)])
    if all(known in (0, 1) for known in others):
        names = [name for name, done in zip(seen.seats[1:], others, strict=True) if done]
        rest = f"of the others, {', '.join(names) or 'none'}"
    else:
        rest = f"{others[0]:.0%} have"
    return f"never have I ever {STATEMENTS[number]} (you have{'' if own else ' not'}; {rest})"


def _challenge(can: dict[str, Any], move: str) -> str:
    if move == "pass":
        return "leave the can, and keep your challenge"
    if move == "touch":
        return (
            f"use your one challenge, adding about {can['touch_strain']:.1f} strain. The can takes about "
            f"{can['slack']:.1f} more, and a card adds 1. If it pops now, you cannot win"
        )
    return f"as touch, but it adds about {can['move_strain']:.1f}, give or take {can['move_spread']:.1f}"


def explain(seen: Seen, move: str) -> str:
    view, options, model = seen.view, seen.options, seen.options.model
    doubled = 1 + view["rule"][s.DOUBLE_RULE]  # outside the mini-games
    aimed = {
        "give": f"{{}} drinks {doubled}",
        "mate": f"you and {{}} drink {doubled}" + ", and it drinks with you from now on" * (options.mates == "lasting"),
        "ask": f"{{}} drinks {doubled} if it slips",
        "pick": "{} must recall the chain, or drink 1",
    }
    match move.split():
        case ["pass" | "touch" | "move"]:
            return _challenge(view["can"], move)
        case ["draw", place]:
            breaks = view["ring"][int(place)] < 0
            unless = f", or {options.beer} if the card is a K or starts a mini-game" * (doubled > 1)
            cost = guide.drinks(doubled * options.beer) + unless
            return f"breaks the circle: {cost}" if breaks else "keeps the circle whole"
        case ["ask" | "offer", "nobody" | "nothing"]:
            return "let the chance go by"
        case [verb, seat] if verb in aimed:
            return f"{aimed[verb].format(seat)} ({guide.standing_of(seen, seat)})"
        case ["word", level]:
            chance = model.word_slip[WORDS.index(level)]
            yours = chance * model.opening_share
            return f"with average wit, you fail {yours:.0%} of the time, and the next player {chance:.0%}"
        case ["never", number]:
            return _statement(seen, int(number))
        case ["rule", name]:
            return king_rules(options)[name]
        case ["vroom", side]:
            return f"send the car to {seen.seats[1 if side == 'left' else -1]}"
        case [send] if send in SENDS:
            chance = model.drive_slip[list(SENDS).index(send)]
            return f"{SENDS[send]}; an average player fumbles {chance:.0%} of those"
        case ["pour", amount]:
            return f"the cup will hold {guide.drinks(view['cup'] + int(amount))}, for whoever draws the last K"
        case ["offer", _, _]:
            return f"offer to take {'twice ' * (doubled > 1)}that many drinks for that player's toilet card"
    return {
        "draw": "draw the next card",
        "stop": "stop drinking; the next player may then stop after one more beat",
        "go": "drink 1 more, and so must everyone still in the Waterfall",
        "accept": f"give up a toilet card, and the buyer takes {guide.drinks(doubled * view['offer'])}",
        "refuse": "keep your toilet card",
    }[move]


def aside(options: KingsOptions, line: str) -> str:
    if drawn := re.search(r" draws (\w)\w$", line):
        return re.sub(" 1$", guide.typed(" 1"), card_effects(options)[drawn[1]][0])  # the table shows what was drunk
    if statement := re.search(r"(: never|has done number) (\d+)$", line):
        return "never have I ever " * (statement[1] == ": never") + STATEMENTS[int(statement[2])]
    if rule := re.search(r": rule (\w+)$", line):
        return king_rules(options)[rule[1]].partition(";")[0]
    asides = {
        ": touch": "a challenge, which strains the can",
        ": move": "a challenge, which shakes the can",
        " that fell out": "each card put back strains the can",
        " has lost": "it popped the can in a challenge, and cannot win",
        " answers the question": "a slip",
        " replies with a question": "no slip",
    }
    return next((meaning for ending, meaning in asides.items() if line.endswith(ending)), "")


def outcome(before: s.State, options: KingsOptions, lines: list[str]) -> list[Row]:
    """A beer, which the small drinks of a turn would otherwise bury."""
    return [
        Row(f"{line}. {guide.who_drinks(lines[at + 1 : at + 2])}".strip(), [])
        for at, line in enumerate(lines)
        if line.endswith((" breaks the circle", " a fresh one comes", " empties the cup"))
    ]


_WORDING = [
    (r"^(player_\d+)'s turn\. Before the draw, another seat", r"Before \1 draws, the others"),
    (r"^(player_\d+)'s turn\. (?=Never Have|Waterfall|Drive|Moose)", r"\1 drew "),
    (r"^(player_\d+)'s turn\. Sell a toilet card\?", r"Sell a toilet card to \1?"),
    (r"^never have I ever [^(]* \((.*)\)$", r"\1"),
    *((rf"\bnever {n}( \(never .*\))?$", f"never have I ever {done}") for n, done in enumerate(STATEMENTS)),
    (r" has done number \d+ \((.*)\)$", r" has \1"),
    (r"^Never Have I Ever statements done: .*", ""),
    (r"adding about 0\.0 strain", "adding almost no strain"),
    (r"it adds about 0\.0, give or take 0\.0", "it adds almost no strain"),
    (r"adding about ([\d.]+) strain", r"adding the strain of about \1 cards"),
    (r"it adds about ([\d.]+), give", r"it adds the strain of about \1 cards, give"),
    (r"The can takes about ([\d.]+) more, and a card adds 1", r"The can takes about \1 more cards"),
    (r"\bword (easy)$", r"an \1 word"),
    (r"\bword (middling|hard)$", r"a \1 word"),
]

GUIDE = Guide(
    wording=_WORDING,
    rules=rules,
    notes=notes,
    explain=explain,
    aside=aside,
    outcome=outcome,
    score=guide.drinks_score,
    puts_off="pass",
)
