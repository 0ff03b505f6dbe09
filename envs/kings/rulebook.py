"""The rules of Kings in words, for the options in play."""

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.kings.mini_games import FINGERS, PUSH_UPS
from pubzoo.envs.kings.options import KingsOptions
from pubzoo.envs.kings.state import MOST_OFFERED, MOST_POURED
from pubzoo.envs.parts import guide

# What follows "Never have I ever". The game knows only their numbers, and how many people have done each.
STATEMENTS = [
    "run a marathon",
    "been on television",
    "broken a bone",
    "sung karaoke",
    "missed a train",
    "slept in a tent",
    "burnt the dinner",
    "lost my keys",
    "ridden a horse",
    "dyed my hair",
]


def king_rules(options: KingsOptions) -> dict[str, str]:
    return {
        "social": "everyone drinks 1 after every turn",
        "double": "drinks count double, except in mini-games",
        "word": "a word is forbidden, and whoever lets it slip drinks 1; that takes wit to avoid, and an average "
        f"player slips in {options.model.forbidden_slip:.0%} of turns",
    }


def _makes_rules(options: KingsOptions) -> bool:
    return options.cup_rules or not options.kings_cup


def card_effects(options: KingsOptions) -> dict[str, tuple[str, str]]:
    """For each rank: what it does in a few words, and then in full, where that takes more."""
    girls, guys = ("the girls drink 1", ""), ("the guys drink 1", "")
    race = "a mini-game of speed", "The slowest, by reflex and luck, drinks 1."
    word = (
        "You choose `word easy`, `word middling` or `word hard`, and give the first answer, which is the safest. "
        "Answers go round, each harder than the last, until someone's wit fails and they drink 1."
    )
    lasting = " From then on your mate drinks whenever you do." * (options.mates == "lasting")
    effects = {
        "2": ("give a drink", "You `give` 1 drink to another player."),
        "3": ("the drawer drinks 1", ""),
        "4": race,
        "5": guys,
        "6": girls,
        "7": race,
        "8": ("choose a mate", f"You and your `mate` each drink 1.{lasting}"),
        "9": ("the mini-game Rhyme", word),
        "T": ("the mini-game Categories", word if options.time_to_shine else "It is played as a 9 is."),
        "J": (
            "the mini-game Never Have I Ever",
            f"Everyone holds up {FINGERS} fingers. In turn, each makes a new statement, "
            f"{guide.typed('such as `never 0`, ')}and all who "
            "have done that thing, the speaker too, lower a finger. When someone has none left, or the statements run "
            "out, those with the fewest drink 1.",
        ),
        "Q": (
            "Question Master",
            "Now and on each of your turns until the next Q, you may `ask` a player a trick question. If their wit "
            "fails, they drink 1. A player asked lately is wary, and slips less.",
        ),
        "K": ("make a rule", "It holds until the next K."),
        "A": (
            "the mini-game Waterfall",
            "It flows from you towards your quicker-witted neighbour, and on round the table. Everyone still in it "
            "drinks 1 a beat. After each beat only the first of them, you to begin with, may `stop`, or else `go` on. "
            f"It ends when all have stopped, or after {options.model.waterfall_beats} beats.",
        ),
    }
    return effects | _house_effects(options, girls, guys)


def _house_effects(options: KingsOptions, girls: tuple[str, str], guys: tuple[str, str]) -> dict[str, tuple[str, str]]:
    """The cards that optional rules change."""
    effects = {}
    if options.toilet_card:
        effects["2"] = "a toilet card", "You keep it."
    if options.drive:
        effects["4"], effects["6"] = girls, guys
        effects["5"] = (
            "the mini-game Drive",
            "You send the car off with `vroom left` or `vroom right`. Whoever gets it may `vroom` it on, `skert` to "
            "reverse it, or `beep` it across the table. The first whose reflex fails on getting it drinks 1.",
        )
    if options.time_to_shine:
        effects["9"] = "the mini-game Time to Shine", f"You try {PUSH_UPS} push-ups, by fitness, and drink 1 a miss."
    if options.kings_cup:
        rule = " Each of those three also makes a rule, which holds until the next K." * options.cup_rules
        effects["K"] = (
            "the King's cup",
            f"Whoever draws one of the first three must `pour` 1 to {MOST_POURED} drinks into it.{rule} Whoever draws "
            "the fourth drinks it all.",
        )
    if options.moose:
        effects["A"] = (
            "the mini-game Moose",
            "You `pick` a player, who must recall a chain of signs by wit, and then picks one who has not had a go. "
            "The chain grows each time. The first to fail drinks 1, or else the last one picked does.",
        )
    return effects


def _can(options: KingsOptions) -> str:
    model = options.model
    low, high = model.can_limit
    return (
        "Each card drawn is put under the tab of a can, which strains it by 1. The can pops when its strain passes a "
        f"hidden limit, between {low:g} and {high:g}. Whoever pops it drinks a beer, and a fresh can comes.\n\n"
        "You have one challenge a game, to strain the can so that it pops on someone else's card. It is offered "
        "before each of the others' draws, until you use it: `pass`, `touch` or `move`. A touch adds a hidden strain "
        f"of up to {model.touch_strain:g} for each card under the tab. A move makes each card fall out with a "
        f"{model.fall_chance:.0%} chance, and putting one back adds {model.put_back_strain:g}. If your challenge "
        "itself pops the can, you drink a beer and cannot win."
    )


def _toilet(options: KingsOptions) -> str:
    return (
        f"After each turn, anyone may come to need the toilet (a {options.model.need_chance:.0%} chance). That spends "
        f"a toilet card. Without one, it costs {guide.drinks(options.model.need_drinks)} on each of your turns until "
        f"you get one. On your turn you may `offer` to take 1 to {MOST_OFFERED} drinks for another player's card, and "
        "they `accept` or `refuse`."
    )


def rules(options: KingsOptions) -> str:
    effects = card_effects(options)
    cards = [f"- {rank}: {effects[rank][0]}. {effects[rank][1]}".strip() for rank in RANK_NAMES]
    choices = [f"- `rule {name}`: {meaning}." for name, meaning in king_rules(options).items()]
    ring = (
        f"The cards lie face down in a ring, and you choose a place{guide.typed(', from `draw 0` to `draw 51`')}. "
        "If that opens a new gap of three or more places, you break the circle and drink a beer."
    )
    beer = f" A beer is {guide.drinks(options.beer)}." * (options.can or options.ring_of_fire)
    return guide.paragraphs(
        "Players take turns to `draw` a card and do what it says, until all 52 are drawn. Only its rank matters"
        f"{guide.typed(': TH, the ten of hearts, is a T')}. {guide.FEWEST_DRINKS}{beer}",
        "Each player is a guy or a girl, and has a secret reflex, wit and fitness, from 0 to 100, and secret "
        "experiences. Races and slips are settled by those and by luck, so you only choose among the listed moves. "
        "You know your own secrets, and can judge the others' by how they fare.",
        "\n".join(cards),
        *["A King's rule is one of these:", "\n".join(choices)] * _makes_rules(options),
        ring * options.ring_of_fire,
        _can(options) * options.can,
        _toilet(options) * options.toilet_card,
    )
