"""The list of games. A game's code is imported only when it is used."""

import importlib
from dataclasses import dataclass

import gymnasium
import pettingzoo

from pubzoo.envs.core.errors import unknown
from pubzoo.envs.core.game import Game


@dataclass(frozen=True)
class Listing:
    name: str
    version: int
    rules: str  # the module with its GAME
    baselines: str  # the module with its BASELINES


_LISTINGS: dict[str, Listing] = {}


def register(name: str, version: int = 0, rules: str | None = None, baselines: str | None = None) -> None:
    """List a game here, with PettingZoo and with Gymnasium. A name alone means its newest version."""
    listing = Listing(name, version, rules or f"pubzoo.envs.{name}", baselines or f"pubzoo.agents.baselines.{name}")
    game_id = f"{name}-v{version}"
    _LISTINGS[game_id] = listing
    pettingzoo.register("aec", f"pubzoo/{game_id}", "pubzoo.envs:make", kwargs={"name": game_id})
    gymnasium.register(
        f"pubzoo/{game_id}",
        entry_point="pubzoo.adapters.gym:SeatEnv",
        vector_entry_point="pubzoo.adapters.gym:SeatVectorEnv",
        kwargs={"name": game_id},
        order_enforce=False,  # Gymnasium's default wrappers would hide action_masks()
        disable_env_checker=True,
    )


def ensure_registered(listing: Listing) -> str:
    """Returns the game's id."""
    if listing not in _LISTINGS.values():
        register(listing.name, listing.version, listing.rules, listing.baselines)
    return f"{listing.name}-v{listing.version}"


def games() -> list[str]:
    """The names of the games."""
    return list(dict.fromkeys(listing.name for listing in _LISTINGS.values()))


def listing_of(name: str) -> Listing:
    versions = [listing for game_id, listing in _LISTINGS.items() if name in (game_id, listing.name)]
    if not versions:
        raise unknown("game", name, games())
    return max(versions, key=lambda listing: listing.version)


def find_game(name: str) -> Game:
    return importlib.import_module(listing_of(name).rules).GAME


register("four_pints")
register("bullshit")
register("blind_mans_bluff")
register("ninety_nine")
register("red_or_black")
register("ride_the_bus")
register("pyramid")
register("screw_the_dealer")
register("kings")
