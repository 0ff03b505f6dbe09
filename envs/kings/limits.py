"""The most that the options of Kings allow of each thing that a view shows."""

import math

from pubzoo.envs.core.cards import CARDS, SUITS
from pubzoo.envs.core.records import ROUNDING
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.bodies import PRIOR_SLIPS
from pubzoo.envs.kings.mini_games import PUSH_UPS
from pubzoo.envs.kings.options import KingsOptions

FULL_CUP = (SUITS - 1) * s.MOST_POURED


def drinks(options: KingsOptions) -> int:
    """One seat's in a game, with every drink doubled and, where mates last, shared with every other seat."""
    own_turns, model = math.ceil(CARDS / options.players), options.model
    beers = options.can * (own_turns + 1) + options.ring_of_fire * own_turns
    every_turn = 3  # for the card, the question and the King's rule
    long_cards = SUITS * (model.waterfall_beats + options.time_to_shine * PUSH_UPS) + options.kings_cup * FULL_CUP
    toilet = options.toilet_card * own_turns * (s.MOST_OFFERED + model.need_drinks)
    own = beers * options.beer + CARDS * every_turn + long_cards + toilet
    return 2 * own * (options.players if options.mates == "lasting" else 1)


def clumsiness(options: KingsOptions) -> list[float]:
    """By trait, for a seat that fails every test, however easy."""
    races_and_drives, words_and_aces, questions_and_rules = 3 * SUITS, 3 * SUITS, 2 * CARDS
    slips = races_and_drives, words_and_aces + questions_and_rules, options.time_to_shine * SUITS * PUSH_UPS
    return [max(1 + count / PRIOR_SLIPS, (1 + options.model.trait_spread) * ROUNDING) for count in slips]


def cards_under_tab(options: KingsOptions) -> int:
    return min(int(options.model.can_limit[1] * ROUNDING), CARDS)


def cards_challenged(options: KingsOptions) -> int:
    """If every seat spends its challenge on one full can."""
    return options.players * cards_under_tab(options)


def can_life(options: KingsOptions) -> float:
    return sum(options.model.can_limit) / 2 * ROUNDING


def touch_strain(options: KingsOptions) -> float:
    return options.model.touch_strain * cards_under_tab(options) / 2 * ROUNDING


def least_slack(options: KingsOptions) -> float:
    return (sum(options.model.can_limit) / 2 - options.model.can_limit[1] * ROUNDING) - options.players * touch_strain(
        options
    )


def slack_spread(options: KingsOptions) -> float:
    lowest, highest = options.model.can_limit
    return math.hypot(highest * ROUNDING - lowest, 2 * options.players * touch_strain(options)) / math.sqrt(12)


def move_strain(options: KingsOptions) -> float:
    return options.model.put_back_strain * cards_under_tab(options) * options.model.fall_chance * ROUNDING


def move_spread(options: KingsOptions) -> float:
    """It is widest when a card is as likely to fall as not."""
    return options.model.put_back_strain * math.sqrt(cards_under_tab(options)) / 2 * ROUNDING
