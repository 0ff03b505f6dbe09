"""The options of Kings, and the constants of its model."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pubzoo.envs.core.files import CONFIGS
from pubzoo.envs.core.options import Beer, Chance, Drinks, Format, Options, Settings, from_file, seats
from pubzoo.envs.kings import state as s

Strain = Annotated[float, Field(ge=0, le=100)]


class ModelConstants(Settings):
    format: Format = 1
    trait_spread: float = Field(ge=0, le=0.95)
    race_luck: float = Field(ge=0, le=100)
    experiences: list[Chance] = Field(min_length=1, max_length=s.STATEMENTS)
    can_limit: tuple[Strain, Strain]
    touch_strain: Strain
    fall_chance: Chance
    put_back_strain: Strain
    word_slip: tuple[Chance, Chance, Chance]
    word_step: float = Field(ge=0.02, le=1)  # so that a round of words soon ends
    opening_share: Chance
    question_slip: Chance
    wariness_kept: Chance
    forbidden_slip: Chance
    waterfall_beats: int = Field(ge=1, le=100)
    drive_slip: tuple[Chance, Chance, Chance]
    push_up_slip: Chance
    moose_slip: Chance
    need_chance: Chance
    need_drinks: Drinks

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.can_limit[0] > self.can_limit[1]:
            raise ValueError("can_limit must give its lower end first")
        return self


def _off(description: str) -> Any:
    return Field(False, description=description)


class KingsOptions(Options):
    players: int = seats(2, s.SEATS)
    beer: Beer = 10
    can: bool = Field(True, description="Cards go under the can's tab, and each seat has a challenge")
    mates: Literal["once", "lasting"] = Field("once", description="Whether a mate goes on drinking with the seat")
    groups: tuple[Literal["guy", "girl"], ...] | None = Field(
        None, max_length=s.SEATS, description="`guy` or `girl` for each seat; alternating by default"
    )
    ring_of_fire: bool = _off("Cards are picked from a ring, and breaking it drinks a beer")
    toilet_card: bool = _off("A 2 is kept for leaving the table, and can be traded")
    drive: bool = _off("A 5 starts Drive; a 4 makes the girls drink and a 6 the guys")
    time_to_shine: bool = _off("A 9 means 20 push-ups")
    kings_cup: bool = _off("The first three Kings pour into the cup, and the fourth drinks it")
    cup_rules: bool = _off("With `kings_cup`, the first three Kings make a rule as well")
    moose: bool = _off("An Ace starts Moose")
    model: Annotated[ModelConstants, from_file(ModelConstants)] = Field(
        CONFIGS / "kings_model.toml",  # type: ignore[assignment]
        validate_default=True,
        description="The model's constants: a TOML file's path, or its contents",
    )

    @model_validator(mode="after")
    def _a_group_a_seat(self) -> Self:
        if self.groups is not None and len(self.groups) != self.players:
            raise ValueError(f"groups must give 'guy' or 'girl' for each of {self.players} seats")
        return self


def configure(state: s.State, options: KingsOptions) -> None:
    for name in s.HouseRules.declared:
        setattr(
            state.house,
            name,
            options.mates == "lasting" if name == "lasting_mates" else getattr(options, name),
        )
    rates = options.model.experiences
    padded = {"statements": len(rates), "experiences": rates + [0.0] * (s.STATEMENTS - len(rates))}
    for name in s.Model.declared:
        setattr(state.model, name, (options.model.model_dump() | padded)[name])
    for player, group in zip(state.players, options.groups or ("guy", "girl") * s.SEATS, strict=False):
        player.girl = group == "girl"
