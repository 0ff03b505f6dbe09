"""Mixed tables, paired agents, workers and the gauntlet."""

import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.panel import panel
from pubzoo.agents.policy import Policy
from pubzoo.arena.seating import count_seatings, in_every_order
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.matches import referee as schedule
from tests.test_command_line import run  # noqa: F401

BLUFF = "blind_mans_bluff"


class Uniform(Policy):
    def probabilities(self, observations, masks):
        return masks


class Guesser:
    def __init__(self, seat):
        self.seat = seat

    def act(self, observation):
        return int(self.seat.rng.choice(list(self.seat.legal_moves().values())))


def same_games(one, other):
    return all(np.array_equal(one.per_game[name], other.per_game[name]) for name in ("win", "margin", "reward", "seat"))


@pytest.mark.parametrize(("others", "count"), [([1, 2, 3], 24), ([1, 1, 2], 12), ([1, 1, 1], 4), ([1], 2)])
def test_every_seating_comes_up_equally_often(others, count):
    seatings = Counter(map(tuple, in_every_order(np.arange(5, 5 + 2 * count), 0, others).tolist()))
    assert (count_seatings(others), len(seatings), set(seatings.values())) == (count, count, {2})
    assert all(sorted(seating) == [0, *others] for seating in seatings)


def test_a_table_of_thirteen_is_seated_without_listing_every_permutation():
    assert (count_seatings([1] * 12), count_seatings([1] * 11 + [2])) == (13, 13 * 12)
    assert (np.sort(in_every_order(np.arange(99), 0, range(1, 13))) == np.arange(13)).all()


def test_different_opponents_sit_in_every_order():
    seen = []

    def bot(letter):
        return type(letter, (Guesser,), {"reset": lambda self: seen.append(letter)})

    result = pubzoo.compare(BLUFF, bot("a"), [bot("b"), bot("c"), bot("d")], games=48)
    tables = ["".join(seen[start : start + 4]) for start in range(0, len(seen), 4)]
    assert (result.against, len(set(tables)), set(Counter(tables).values())) == ("b + c + d", 24, {2})
    assert [table.index("a") for table in tables] == result.per_game["seat"].tolist()
    with pytest.raises(pubzoo.BadInput, match="a list of 3, one for each other seat, not a list of 2"):
        pubzoo.compare(BLUFF, "random", ["casual", "expert"])


def test_each_games_result_adds_up_and_does_not_depend_on_how_games_are_split(monkeypatch):
    whole = pubzoo.compare(BLUFF, "crowd", ["casual", "bluffer", "crowd"], games=300)
    assert [whole.per_game[name].mean() for name in ("win", "margin", "reward")] == [
        whole.win_rate,
        whole.margin,
        whole.reward,
    ]
    assert "per_game" not in json.loads(json.dumps(whole.as_json()))
    monkeypatch.setattr(schedule, "BATCHED_CHUNK", 37)
    assert same_games(whole, pubzoo.compare(BLUFF, "crowd", ["casual", "bluffer", "crowd"], games=300))


def test_any_number_of_workers_gives_the_same_result(monkeypatch):
    monkeypatch.setattr(schedule, "WORTH_WORKERS", 0)
    here, apart = (pubzoo.compare(BLUFF, "pretrained:1", games=2100, workers=count) for count in (0, 2))
    assert here == apart and same_games(here, apart)


def test_objects_go_to_workers_only_when_asked_and_our_agents_only_for_long_matches(monkeypatch):
    sent, run_jobs = [], schedule.run_jobs
    monkeypatch.setattr(schedule, "count_workers", lambda workers: 2)
    monkeypatch.setattr(schedule, "run_jobs", lambda jobs, *_, **__: sent.append(len(jobs)) or run_jobs(jobs, 0))
    pubzoo.compare(BLUFF, Uniform(), games=3000)
    pubzoo.compare(BLUFF, pubzoo.text_agent(lambda prompt: "[fold]", retries=0), games=20, workers=2)
    pubzoo.compare(BLUFF, "casual", games=3000)
    assert not any(sent)
    pubzoo.gauntlet(BLUFF, Guesser, games=4, workers=2)
    pubzoo.compare(BLUFF, type("Free", (Guesser,), {"stateless": True}), games=24, workers=2)
    monkeypatch.setattr(schedule, "WORTH_WORKERS", 1000)
    pubzoo.compare(BLUFF, "casual", games=3000)
    assert sent == [1, 3, 2]


def test_invalid_replies_are_counted_for_each_side():
    prompts = []
    mute = pubzoo.text_agent(lambda prompt: prompts.append(prompt) or "?", retries=0)
    result = pubzoo.compare(BLUFF, mute, ["expert", mute, "casual"], games=12)
    assert 0 < result.invalid_replies == len(prompts) - result.opponents_invalid_replies < len(prompts)


def test_versus_meets_the_same_tables_and_is_what_it_would_be_alone():
    against = ["casual", "expert", "bluffer"]
    paired = pubzoo.compare(BLUFF, "expert", against, 500, versus="casual")
    assert paired.versus == pubzoo.compare(BLUFF, "casual", against, 500)
    assert paired.difference == paired.win_rate - paired.versus.win_rate
    assert json.loads(json.dumps(paired.as_json()))["versus"]["agent"] == "casual"
    twins = pubzoo.compare(BLUFF, "random", ["random", "casual", "expert"], 500, versus=Uniform())
    assert all(np.allclose(twins.per_game[name], games) for name, games in twins.versus.per_game.items())
    assert twins.difference_ci[0] < twins.difference == 0 < twins.difference_ci[1] < 0.01


def test_a_bot_and_a_policy_are_paired_too():
    class Lowest(Guesser):
        def act(self, observation):
            return int(observation["action_mask"].argmax())

    class Batched(Policy):
        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[masks.argmax(1)]

    twins = pubzoo.compare(BLUFF, Lowest, "random", 40, versus=Batched())
    assert same_games(twins, twins.versus)


def test_pairing_needs_ten_times_fewer_games_for_nearly_equal_policies():
    policy, rng = find_player("pretrained:1", Variant("bullshit", {})).source, np.random.default_rng(0)
    twin = Network({name: np.float32(rng.normal(array, 0.02 * abs(array))) for name, array in policy.arrays.items()})
    result = pubzoo.compare("bullshit", policy, versus=twin, games=1000, workers=0)
    unpaired = np.hypot(np.ptp(result.win_rate_ci), np.ptp(result.versus.win_rate_ci))
    assert not same_games(result, result.versus)
    assert (unpaired / np.ptp(result.difference_ci)) ** 2 > 10


def test_paired_intervals_cover_the_difference_in_real_games():
    results = [pubzoo.compare(BLUFF, "expert", "casual", 200, seed, versus="bluffer") for seed in range(400)]
    for name in ("difference", "margin_difference"):
        truth = np.mean([getattr(result, name) for result in results])
        covered = [low <= truth <= high for low, high in (getattr(result, f"{name}_ci") for result in results)]
        assert 0.92 < np.mean(covered) < 0.99


def test_ratings_follow_the_reward_and_a_dict_names_the_agents():
    agents = {"bold": "bluffer", "sound": "expert", "lost": Uniform()}
    by_margin, by_wins = (pubzoo.tournament(BLUFF, agents, 4000, reward=reward) for reward in ("margin", "win"))
    assert [rating.agent for rating in by_margin.ratings()] == ["sound", "bold", "lost"]
    assert [rating.agent for rating in by_wins.ratings()] == ["bold", "sound", "lost"]
    two = pubzoo.tournament(BLUFF, ["expert", "random"], 100)
    lead = (two.matches["expert", "random"].margin - two.matches["random", "expert"].margin) / 2
    assert [rating.rating for rating in two.ratings()] == pytest.approx([lead / 2, -lead / 2])
    for wrong in ("expert", {1: "expert", 2: "casual"}, None):
        with pytest.raises(pubzoo.BadInput, match="must be"):
            pubzoo.tournament(BLUFF, wrong)


@pytest.mark.parametrize(("name", "measure"), [(BLUFF, "margin"), ("red_or_black", "win_rate")])
def test_the_gauntlet_plays_every_table_and_its_default_is_within_half_a_point(name, measure):
    chosen, result = panel(Variant(name, {})), pubzoo.gauntlet(name, "pretrained:1", workers=0)
    assert list(result.cells) == [*chosen.members, *map(" + ".join, chosen.mixed)]
    figures = {name: getattr(cell, measure) for name, cell in result.cells.items()}
    assert result.mean == pytest.approx(np.mean(list(figures.values())))
    assert result.worst == figures[result.worst_cell] == min(figures.values())
    assert result.mean_ci[0] < result.mean < result.mean_ci[1]
    assert np.ptp(result.mean_ci) / 2 < (0.005 if measure == "win_rate" else 0.5)
    assert "expert" in result.met


def test_the_gauntlet_takes_any_agent_and_does_not_guess_what_it_met():
    assert pubzoo.gauntlet(BLUFF, Guesser, games=4).met is None
    assert pubzoo.gauntlet(BLUFF, Uniform(), games=4, players=2).games == 4


def test_the_commands_save_what_they_print(run, tmp_path):  # noqa: F811
    status, out, _ = run(f"gauntlet --env {BLUFF} --agent casual --games 40 --json g.json --plot g.png")
    saved = json.loads((tmp_path / "g.json").read_text())
    assert (status, saved["mean"]) == (0, pubzoo.gauntlet(BLUFF, "casual", 40).mean)
    assert f"Mean margin: {saved['mean']:+.2f}" in out
    assert Image.open(tmp_path / "g.png").format == "PNG"
    out = run(f"compare --env {BLUFF} --agent expert --against casual random expert --versus casual --json c.json")[1]
    assert f"win rate {100 * json.loads((tmp_path / 'c.json').read_text())['difference']:+.2f}" in out


@pytest.mark.parametrize(
    "words",
    ["compare --agent x --json", "gauntlet --agent x --plot", "tournament --agents x y --csv", "bench --json"],
)
def test_a_bad_output_path_is_refused_before_anything_else(words, run, tmp_path):  # noqa: F811
    (tmp_path / "file").touch()
    status, _, errors = run(f"{words} file/result.png")
    assert (status, len(errors), "cannot write file/result.png" in errors[0]) == (2, 1, True)
