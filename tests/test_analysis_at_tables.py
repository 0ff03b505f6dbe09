"""Analyses, reviews and searches against whoever sits there, and in games that are decided."""

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.outlook import outlook
from pubzoo.agents.analysis.values import VALUE
from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.envs.bullshit.state import is_lie
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.choices import choices, chronicle_of, game_loss
from pubzoo.evaluate.matches.recording import Recorder
from pubzoo.evaluate.matches.referee import Referee
from pubzoo.evaluate.review import _Game, _totals
from pubzoo.testing import check_twins
from tests.helpers import play_randomly, table
from tests.test_analysis import TWO_SEVENS, stated

LAST_CARD = {"hands": [["7", "7", "7", "7", "K"], 15, 15, 0], "due": "7", "claim": 1, "pile": 17}


def games_of(variant, names, count):
    with Recorder(variant, [find_player(name, variant) for name in names], count, 0, 0, Referee()) as finished:
        return [played for _, played in finished]


def test_a_certain_lie_with_the_last_card_is_called_unless_another_will_call():
    analysis = pubzoo.analyse(stated("bullshit", LAST_CARD), against="frog", deals=300)
    assert (analysis.best, analysis.against, analysis.crowd_for) == ("call", ["frog"] * 3, [])
    assert analysis.moves["call"].value > 0.8 and analysis.moves["pass"].value < 0.3


def test_beliefs_are_better_for_knowing_who_made_the_claim():
    variant, errors = Variant("bullshit", {}), []
    told, not_told = (find_analyser(variant, against=against).beliefs for against in (["frog"] * 3, None))
    for played in games_of(variant, ["pretrained"] + ["frog"] * 3, 40):
        position = chronicle_of(played).opening()
        for action in played.actions:
            if position.mover == 0 and told.named(position.observation):
                chances = [beliefs.named(position.observation)["lie"] for beliefs in (told, not_told)]
                errors.append(np.square(np.subtract(chances, is_lie(position.record))))
            position.play(action)
    knowing, guessing = np.mean(errors, 0)
    assert knowing < 0.95 * guessing


class Bot:
    def __init__(self, seat):
        self.act = lambda observation: int(observation["action_mask"].argmax())


def test_the_crowd_stands_in_and_the_answer_says_so():
    env = stated("bullshit", TWO_SEVENS)
    analysis = pubzoo.analyse(env, against=[None, "expert", Bot], deals=32)
    assert (analysis.against, analysis.crowd_for) == (["crowd", "expert", "crowd"], ["player_1", "player_3"])
    assert analysis.moves == pubzoo.analyse(env, against=["punisher", "expert", "search"], deals=32).moves
    assert pubzoo.analyse(env, against="crowd", deals=32).crowd_for == []
    names = ["Ada", "expert", "runs/a", "Bo"]
    seats = [Sitter(name=name, person=name[0].isupper()) for name in names]
    record = make_record(play_randomly(table("red_or_black"), 30).chronicle, seats)
    review = pubzoo.review("red_or_black", "Ada", records=record)
    assert (review.against, review.crowd_for) == (["crowd", "expert"], ["Bo", "runs/a"])


@pytest.mark.parametrize(
    ("players", "against", "level"), [(4, ["casual"] * 3, 0), (3, ["expert", "pretrained"], 1), (2, ["pretrained"], 2)]
)
def test_values_agree_with_rollouts_to_the_end_at_other_tables_and_lists(players, against, level):
    options = pubzoo.random_variants("four_pints", 3, seed="test")[level]
    options["cards"]["beers"].reverse()
    env = table("four_pints", players=players, **options)
    analyser, rng = find_analyser(env.variant, against=against), np.random.default_rng(0)
    short, whole = (analyser.trials(env.position, np.array([-1]), rng, laps) for laps in (2, MAX_STEPS))
    short.add(200)
    whole.add(1500)
    assert short.own.mean() == pytest.approx(whole.own.mean(), abs=0.06)


def test_a_seats_outlook_is_the_same_for_twins_at_every_move_and_adds_up():
    analyser = find_analyser(Variant("bullshit", {}), against=["expert", None, "frog"])

    def receives(env, seat):
        (chances,) = outlook(analyser, env.position.state[None], env.possible_agents.index(seat))
        assert chances.sum() == pytest.approx(1)
        return {"outlook": chances.tolist()}

    assert check_twins("bullshit", receives=receives, pairs=2)


def test_an_outlook_agrees_with_the_analysis_where_the_network_alone_does_not_and_keeps_to_it():
    env = table("bullshit", seed=3)
    agents = {seat: pubzoo.load_agent("pretrained", env, seat) for seat in env.possible_agents}
    agents["player_0"], states = pubzoo.load_agent("casual", env, "player_0"), []
    for move in range(46):
        if move == 44:
            value = pubzoo.analyse(env).values["player_0"]
        states.append(env.position.state.copy())
        env.step(agents[env.agent_selection].act(env.observe(env.agent_selection)))
    analyser, states = find_analyser(env.variant), np.array(states[44:])
    assert analyser.estimate(states.copy(), 0, viewer=0)[0, 0, VALUE] < value - 0.3
    at_its_choice, at_the_next_seats = outlook(analyser, states, 0)
    assert at_its_choice[0] == pytest.approx(value, abs=0.1) and at_the_next_seats[0] > value - 0.2


@pytest.mark.parametrize("against", ["pretrained", "expert"])
def test_a_games_loss_has_no_bias_however_poor_the_values(against, monkeypatch):
    """These values hardly move, and so the judged losses are far too small."""
    variant, estimate = Variant("red_or_black", {"players": 2}), Analyser.estimate

    def poor(self, states, seat, viewer=-1):
        values = estimate(self, states, seat, viewer)
        return np.where(variant.named(states).table.over[:, None, None], values, 0.7 + 0.05 * values)

    monkeypatch.setattr(Analyser, "estimate", poor)
    monkeypatch.setattr("pubzoo.evaluate.advice.choices.LAPS", 16)
    analyser, judged, totals = find_analyser(variant, against=[against]), [], []
    analyser.hooks = Hooks(review_laps=0)
    for played in games_of(variant, ["random", against], 200):
        found = list(choices(analyser, played, 0))
        judged.append(sum(choice.loss for choice in found))
        totals.append(game_loss(analyser, played, 0, found).loss)
    best, own = (pubzoo.compare("red_or_black", name, against, 20_000, players=2) for name in ("pretrained", "random"))
    counted, error = best.win_rate - own.win_rate, np.std(totals) / np.sqrt(len(totals))
    assert abs(np.mean(totals) - counted) < 2.5 * error < abs(np.mean(judged) - counted)


def test_luck_is_taken_out_only_as_far_as_it_helps():
    counted, noise = np.random.default_rng(0).normal(size=(2, 400))
    useless = _totals([_Game(loss=0.1 * own + luck, luck=luck) for own, luck in zip(counted, noise, strict=True)])
    helpful = _totals([_Game(loss=0.1 * own, luck=luck) for own, luck in zip(counted, noise, strict=True)])
    assert useless.std() == pytest.approx(0.1, rel=0.1) == helpful.std()


def test_luck_is_not_taken_out_where_the_record_misnames_the_table():
    variant = Variant("red_or_black", {})
    (played,), analyser = games_of(variant, ["random"] * 4, 1), find_analyser(variant, against=["expert"] * 3)
    found = list(choices(analyser, played, 0))
    assert game_loss(analyser, played, 0, found).loss == sum(choice.loss for choice in found)


def lost_guesses(count):
    """On Pyramid's bus with the game lost, where `expert` is sure of one answer and another is far less likely."""
    variant = Variant("pyramid", {})
    for played in games_of(variant, ["expert"] * 4, count):
        env = pubzoo.envs.TableEnv(variant)
        env.start(played.deal)
        for action in played.actions:
            position, moves = env.position, env.legal_moves()
            scores, quiz = position.table.scores[:4], variant.views(position.observation[None])[0].quiz
            lost = scores[position.mover] < scores.max() - 12
            if lost and {"higher", "lower"} <= set(moves) and np.ptp(np.sort(quiz.chance)[-2:]) > 0.4:
                yield env, position.move_name(action)
                break
            env.step(action)


def test_in_a_lost_game_the_likelier_guess_is_best_and_the_search_makes_it():
    found, searched = list(lost_guesses(12)), []
    assert len(found) >= 4
    for env, likelier in found:
        analysis = pubzoo.analyse(env, deals=3000)
        assert (analysis.decided, analysis.best) == (True, likelier)
        for seed in range(4):
            action = pubzoo.load_agent("search:random", env, env.agent_selection, seed).act(env.last()[0])
            searched.append(Position(env.variant, env.position.state).move_name(action) == likelier)
    assert np.mean(searched) > 0.7


def test_a_review_counts_the_margin_given_away_in_decided_games(monkeypatch):
    monkeypatch.setattr("pubzoo.evaluate.advice.choices.LAPS", 32)
    monkeypatch.setattr("pubzoo.evaluate.review.SUSPECTS", 0)
    review = pubzoo.review("pyramid", "random", games=30)
    assert review.margin_loss_ci[0] > 0


def test_no_loss_passes_par(monkeypatch):
    luck = np.random.default_rng(0)
    monkeypatch.setattr("pubzoo.evaluate.advice.choices.LAPS", 2)
    monkeypatch.setattr("pubzoo.evaluate.review.game_loss", lambda *_: (luck.normal(0.3, 0.2), 0))
    review = pubzoo.review("red_or_black", "random", games=20)
    assert review.loss_ci[0] < review.loss == review.loss_ci[1] == 0.25 == pytest.approx(sum(review.by_kind.values()))


@pytest.mark.parametrize("seed", range(3))
def test_where_values_are_level_early_in_a_game_the_agents_own_move_is_best(seed):
    env = table("ride_the_bus", seed=3)
    agents = {seat: pubzoo.load_agent("expert", env, seat) for seat in env.possible_agents}
    while "clubs" not in env.legal_moves():
        env.step(agents[env.agent_selection].act(env.observe(env.agent_selection)))
    analysis = pubzoo.analyse(env, seed=seed, deals=256)
    assert np.ptp([move.value for move in analysis.moves.values()]) < 0.001 and not analysis.decided
    assert analysis.moves[analysis.best].probability > 0.9
