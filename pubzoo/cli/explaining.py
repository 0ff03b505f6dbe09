"""The command that turns a policy's way with one kind of choice into a card of a few rules."""

from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, JsonFile, Players, Seed, Sets
from pubzoo.envs.core.files import write_json
from pubzoo.outputs import check_output


def explain(
    env: Env = None,
    agent: Annotated[
        str | None, Option(help="A baseline, a run folder or a Policy; pretrained by default.", show_default=False)
    ] = None,
    kind: Annotated[
        str | None,
        Option(help="The kind of choice, such as stopping; the game's first by default.", show_default=False),
    ] = None,
    rules: Annotated[int, Option(help="The most rules that the card may have.")] = 8,
    against: Annotated[
        list[str] | None, Option(help="One policy for all the other seats, or one for each; the agent by default.")
    ] = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[int, Option(help="Games that measure its cost. With 0, a rougher card comes at once.")] = 6000,
    seed: Seed = 0,
    json: JsonFile = None,
) -> None:
    """Turn a policy's way with one kind of choice into a few rules, and measure what following them costs."""
    check_output(json)
    variant = shared.chosen_variant(env, players, sets)

    from pubzoo.agents.cards.kinds import kinds_of
    from pubzoo.evaluate.explain import make_card
    from pubzoo.terminal import progress_bar, say

    opponents = against[0] if against and len(against) == 1 else against
    with progress_bar() as bar:
        task = bar.add_task("fitting and playing rules", total=1)
        card = make_card(variant, agent, kind, rules, opponents, games, seed, lambda n: bar.update(task, completed=n))
    if json:
        write_json(json, card.as_json())
    print(card)
    if kind is None and (others := [name for name in kinds_of(variant) if name != card.kind]):
        say(f"--kind also takes: {', '.join(others)}")
