"""The list of games: ours, those of installed packages, and users' own files. Code is imported only when it is used."""

import importlib
import importlib.metadata
import os
import re
import warnings
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo

from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.user_modules import Sources, add_sources, known_sources, module_for

ENTRY_POINTS = "pubzoo.games"
MAX_VERSION = 1_000_000
OURS = (
    "four_pints",
    "bullshit",
    "blind_mans_bluff",
    "ninety_nine",
    "red_or_black",
    "ride_the_bus",
    "pyramid",
    "screw_the_dealer",
    "kings",
)

GameName = str | os.PathLike[str]  # a name, an id such as "kings-v0", or the path of a .py file


@dataclass(frozen=True)
class Listing:
    """Where a game's code is. Unpickling one registers it, which is how a user's game reaches another process."""

    name: str
    version: int
    rules: str  # the module with its GAME
    baselines: str  # the module with its BASELINES

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (astuple(self), known_sources(self.rules))


def _arrive(fields: tuple[str, int, str, str], sources: Sources) -> Listing:
    add_sources(sources)
    ensure_registered(listing := Listing(*fields))
    return listing


class _TravellingId(str):
    """A game's id in a Gymnasium or PettingZoo spec, which takes its listing along to their worker processes."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _id_of, (_LISTINGS[self],)


def _id_of(listing: Listing) -> _TravellingId:
    return _TravellingId(listing.id)


_LISTINGS: dict[str, Listing] = {}


def register(name: str, version: int = 0, rules: str | None = None, baselines: str | None = None) -> None:
    """List a game here, with PettingZoo and with Gymnasium.

    `rules` names the module with its `GAME`, and `baselines` the one with its `BASELINES` if that is another.
    A name alone means the game's first version, so that a later one changes no program.
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise BadInput(f"a game's name must be letters, digits and underscores, not {name!r:.80}")
    rules = rules or f"pubzoo.envs.{name}"
    baselines = baselines or (f"pubzoo.agents.baselines.{name}" if name in OURS else rules)
    listing = Listing(name, check_range("version", version, 0, MAX_VERSION), rules, baselines)
    if listing.id not in _LISTINGS:
        kwargs = {"name": listing.id if _is_ours(listing) else _id_of(listing)}
        pettingzoo.register("aec", f"pubzoo/{listing.id}", "pubzoo.envs:make", kwargs=kwargs)
        gymnasium.register(
            f"pubzoo/{listing.id}",
            entry_point="pubzoo.adapters.gym:SeatEnv",
            vector_entry_point="pubzoo.adapters.gym:SeatVectorEnv",
            kwargs=kwargs,
            order_enforce=False,  # Gymnasium's default wrappers would hide action_masks()
            disable_env_checker=True,
        )
    _LISTINGS[listing.id] = listing


def _is_ours(listing: Listing) -> bool:
    return listing.name in OURS and listing.rules.startswith("pubzoo.envs.")


def ensure_registered(listing: Listing) -> str:
    """Returns the game's id."""
    register(*astuple(listing))
    return listing.id


def games() -> list[str]:
    """The names of the games."""
    return list(dict.fromkeys(listing.name for listing in _LISTINGS.values()))


def game_ids() -> list[str]:
    """Every version of every game, as `name-v0`."""
    return list(_LISTINGS)


def own_listings() -> list[Listing]:
    """The games that a fresh process may not know. Pickle them ahead of anything that holds only a game's name."""
    return [listing for listing in _LISTINGS.values() if not _is_ours(listing)]


def _is_file(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).endswith(".py")


def stored_name(name: Any, where: object) -> Any:
    """A game's name as read from a file, which may be someone else's: only the user may name code to be run."""
    if _is_file(name):
        raise BadInput(f"{where} names the game file {name!r:.80}, which would be run; to allow that, name it in --env")
    return name


def listing_of(name: GameName) -> Listing:
    """A path that ends in .py is run, as importing it would, and its game is registered."""
    if _is_file(name):
        return _register_file(Path(name))
    named = name if isinstance(name, str) else None
    versions = [listing for listing in _LISTINGS.values() if named in (listing.id, listing.name)]
    if not versions:
        raise unknown("game", name, [*games(), "or name your own game's FILE.py"])
    return min(versions, key=lambda listing: listing.version)


def find_game(name: GameName) -> Game:
    listing = listing_of(name)
    game = _game_in(listing.rules, listing.rules)
    if game.id != listing.id:
        raise BadInput(f"{listing.id} is registered with the module {listing.rules}, whose GAME is {game.id}")
    return game


def _game_in(module: str, where: object) -> Game:
    try:
        game = getattr(importlib.import_module(module), "GAME", None)
    except (Exception, SystemExit) as error:
        raise BadInput(f"{where} could not be loaded: {type(error).__name__}: {error}") from error
    if not isinstance(game, Game):
        advice = "; a game that other processes play must be in a file" * (module == "__main__")
        raise BadInput(f"{where} has no GAME = Game(...){advice}")
    return game


def _register_file(path: Path) -> Listing:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise BadInput(f"there is no game file {path}")
    try:
        module = module_for(path)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    game = _game_in(module, path)
    listing = _LISTINGS.get(game.id)
    if listing and _is_ours(listing):
        if game is not find_game(game.id):
            raise BadInput(f"the GAME in {path} is called {game.id}, as one of pubzoo's is; give it a name of its own")
    elif not listing or listing.rules != module:
        register(game.name, game.version, module)
    return _LISTINGS[game.id]


def _register_installed() -> None:
    """Each entry point is `NAME = "module"` or `NAME-v1 = "module"`."""
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        name, version = re.fullmatch(r"(.*?)(?:-v(\d+))?", entry.name).groups("0")  # type: ignore[union-attr]
        try:
            if f"{name}-v{version}" not in _LISTINGS:
                register(name, int(version), entry.value.partition(":")[0].strip())
        except BadInput as error:
            warnings.warn(f"an installed package's game is left out: {error}", stacklevel=1)


for _name in OURS:
    register(_name)
_register_installed()
