"""The TextArena adapter, with the real package's wrappers, agents and registry."""

import copy

import pytest

import pubzoo
from tests.test_text_agents import offered

ta = pytest.importorskip("textarena")


class FirstMove(ta.Agent):
    def __call__(self, observation):
        return f"My secret plan: [{offered(observation[observation.rindex('## Your moves') :])[0]}]"


def play_out(env, players=4):
    env.reset(num_players=players, seed=0)
    done, observations = False, []
    while not done:
        observations.append(env.get_observation())
        done, info = env.step(action=FirstMove()(observations[-1][1]))
        assert isinstance(info, dict)
    return observations, *env.close()


@pytest.mark.parametrize("name", pubzoo.games())
def test_textarenas_own_loop_plays_every_game(name):
    env = pubzoo.make_text(name, max_steps=40, reward="score")
    observations, rewards, info = play_out(env)
    assert isinstance(env, ta.Env)
    assert all(text.startswith(f"You are player_{seat} ") and len(offered(text)) > 1 for seat, text in observations)
    assert list(rewards.values()) == list(env.table.scores().values())
    assert sum(seat["turn_count"] for seat in info.values()) == len(observations)
    assert all(not seat["invalid_move"] and "The game is" in seat["reason"] for seat in info.values())


@pytest.mark.parametrize(
    "wrapper", ["LLMObservationWrapper", "GameBoardObservationWrapper", "GameMessagesAndCurrentBoardObservationWrapper"]
)
def test_textarenas_wrappers_play_the_same_game(wrapper):
    raw = pubzoo.make_text("blind_mans_bluff", raw=True)
    wrapped = ta.wrappers.ActionFormattingWrapper(getattr(ta.wrappers, wrapper)(raw))
    observations, *ending = play_out(wrapped, 3)
    assert ending == list(play_out(pubzoo.make_text("blind_mans_bluff"), 3)[1:])
    assert all(raw.table.rules_text() in text for _, text in observations)


def test_a_seats_messages_hold_its_history_and_no_one_elses_reply():
    env = pubzoo.make_text("bullshit", raw=True, max_steps=30)
    env.reset(4, seed=0)
    messages = {seat: [] for seat in range(4)}
    while not env.state.done:
        seat, news = env.get_observation()
        messages[seat] += news
        env.step(FirstMove()(news[-1][1]))
    for seat, received in messages.items():
        received += env.state.observations[seat]
        told = [text for _, text, kind in received if kind == ta.ObservationType.GAME_MESSAGE]
        assert "\n".join(told).splitlines() == env.table.history(f"player_{seat}")
        assert {sender for sender, _, _ in received} == {ta.GAME_ID, seat}


def test_an_invalid_reply_is_asked_again_and_then_replaced():
    env = pubzoo.make_text("blind_mans_bluff")
    env.reset(num_players=2, seed=0)
    seat, prompt = env.get_observation()
    assert env.step("[bet 99]") == (False, {})
    again, second_prompt = env.get_observation()
    assert again == seat and second_prompt.startswith(prompt) and "'bet 99' is not one of your moves" in second_prompt
    twin = copy.deepcopy(env)
    env.step("no idea")
    other, prompt = env.get_observation()
    assert other != seat and "invalid" not in prompt
    assert twin.get_observation()[0] == seat
    env.step("[call]")
    info = env.close()[1]
    assert [(info[n]["invalid_move"], info[n]["invalid_replies"]) for n in (seat, other)] == [(True, 1), (False, 0)]


def test_the_games_can_be_listed_with_textarena():
    from pubzoo.adapters.text import register_games

    register_games()
    register_games()
    assert play_out(ta.make("pubzoo/red_or_black-v0"), 2) == play_out(pubzoo.make_text("red_or_black"), 2)
    raw = ta.make("pubzoo/blind_mans_bluff-v0-raw", max_bet=2)
    raw.reset(num_players=2)
    assert offered(raw.get_observation()[1][-1][1]) == ["bet 1", "bet 2"]
    with pytest.raises(pubzoo.BadInput, match="players"):
        raw.reset(num_players=1)
