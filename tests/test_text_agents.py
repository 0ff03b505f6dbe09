import functools
import hashlib
import json
import re
import threading
import time
import zlib

import pytest

import pubzoo
from pubzoo.agents.text.agent import digest
from pubzoo.agents.text.transcript import Reply, Transcript
from tests.helpers import ROOT, play_randomly, table

GAME = "blind_mans_bluff"


def offered(prompt):
    return re.findall(r"\[([^\]]+)\]", prompt.partition("## Your moves")[2].partition("\n\n")[0])


def sloppy(prompt):
    """A function of the prompt alone, which names no move a third of the time."""
    number = zlib.crc32(prompt.encode())
    return "Hmm." if number % 3 == 0 else f"I choose [{offered(prompt)[number % len(offered(prompt))]}]"


class Recorded:
    def __init__(self, ask=sloppy, stop_after=None):
        self.ask, self.stop_after, self.prompts = ask, stop_after, []

    def __call__(self, prompt):
        if self.stop_after is not None and len(self.prompts) >= self.stop_after:
            raise KeyboardInterrupt
        self.prompts.append(prompt)
        return self.ask(prompt)


def match(ask, games=24, name="model", **settings):
    return pubzoo.compare(GAME, pubzoo.text_agent(ask, name=name, **settings), games=games)


@pytest.mark.parametrize("junk", ["[bet 99]", "", None, 7])
def test_a_bad_reply_is_asked_again_with_the_reason_and_then_replaced(junk):
    ask = Recorded(lambda prompt: junk)
    result = match(ask, 4, retries=2, at_once=1)
    assert len(ask.prompts) == 3 * result.invalid_replies > 0
    reason = "'bet 99' is not one of your moves" if junk == "[bet 99]" else "It was empty"
    assert ask.prompts[1].startswith(ask.prompts[0]) and reason in ask.prompts[1]


def test_a_reply_mended_in_time_is_not_counted():
    result = match(lambda prompt: offered(prompt)[0] if "was not valid" in prompt else "Hmm.", 4)
    assert result.invalid_replies == 0


def test_forced_moves_cost_no_call():
    ask = Recorded()
    pubzoo.compare("pyramid", pubzoo.text_agent(ask), games=4)
    assert min(len(offered(prompt)) for prompt in ask.prompts) > 1


def test_a_text_agent_sits_at_any_table():
    env = table(GAME)
    agent = pubzoo.load_agent(pubzoo.text_agent(lambda prompt: "[bet 3]"), env, "player_0")
    assert agent.act(env.observe("player_0")) == env.legal_moves()["bet 3"]
    env.step(env.legal_moves()["bet 3"])
    with pytest.raises(pubzoo.BadInput, match="not to move"):
        agent.act(env.observe("player_0"))
    silent = pubzoo.text_agent(lambda prompt: "")
    result = pubzoo.compare(GAME, "expert", against=silent, games=4)
    assert result.invalid_replies == 0 < result.opponents_invalid_replies
    assert not pubzoo.tournament(GAME, [silent, "expert"], games=4).failures


@pytest.mark.parametrize("game", [GAME, "bullshit"])
def test_a_model_is_told_how_the_earlier_games_of_a_series_went(game):
    env = table(game)
    player = pubzoo.load_agent(pubzoo.text_agent(sloppy), env, "player_0")
    assert player.question().prompt == env.prompt("player_0")
    last = play_randomly(env, 5000).history("player_0")[-1]
    for _ in range(50):
        player.finish()
    env.reset(seed=1)
    prompt = player.question().prompt
    assert "You have played 50 games" in prompt and last in prompt.partition("### Game 50")[2]
    assert len(prompt.split()) < len(env.prompt("player_0").split()) + 900


def test_tables_wait_together_up_to_the_limit():
    together, lock, waiting = threading.Event(), threading.Lock(), [0]

    def ask(prompt):
        with lock:
            waiting.append(waiting[-1] + 1)
            if waiting[-1] == 6:
                together.set()
        assert together.wait(30)
        with lock:
            waiting.append(waiting[-1] - 1)
        return sloppy(prompt)

    match(ask, at_once=6)
    assert max(waiting) == 6


def test_a_result_does_not_depend_on_timing_or_threads():
    def uneven(prompt):
        time.sleep(zlib.crc32(prompt.encode()) % 5 / 1000)
        return sloppy(prompt)

    alone = match(sloppy, at_once=1)
    assert alone == match(uneven, at_once=3) == match(uneven)
    assert alone.invalid_replies > 0


def test_an_error_in_ask_names_the_agent():
    with pytest.raises(pubzoo.BotFailure, match="mine failed: ZeroDivisionError"):
        match(lambda prompt: 1 / 0, name="mine")


def test_a_stopped_match_goes_on_from_its_transcript(tmp_path):
    path, whole = tmp_path / "new" / "t.jsonl", Recorded()
    expected = match(whole)
    first, second = Recorded(stop_after=15), Recorded()
    with pytest.raises(KeyboardInterrupt):
        match(first, transcript=path)
    with path.open("a") as file:
        file.write('{"format": 1, "key": "cut sho')
    assert match(second, transcript=path) == expected
    assert sorted(first.prompts + second.prompts) == sorted(whole.prompts)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert sorted((line["prompt"], line["reply"]) for line in lines) == sorted((p, sloppy(p)) for p in whole.prompts)
    assert len({line["game"] for line in lines}) == 24
    shorter = match(Recorded(stop_after=0), games=8, transcript=path)
    assert (shorter.per_game["margin"] == expected.per_game["margin"][:8]).all()


def test_a_transcript_keeps_games_with_the_same_prompt_apart(tmp_path):
    ask, path = Recorded(lambda prompt: offered(prompt)[0]), tmp_path / "t.jsonl"
    agent = pubzoo.text_agent(ask, at_once=1, transcript=path)
    pubzoo.compare(GAME, agent, games=12, ranks=1, players=2)
    assert len(set(ask.prompts)) < 12 <= len(ask.prompts)


def always(move):
    def ask(prompt):
        return f"[{move}]"

    return ask


class Always:
    def __init__(self, move):
        self.settings = {"move": move}

    def __call__(self, prompt):
        return self.settings["move"]


@pytest.mark.parametrize(
    "model", [always, Always, lambda move: Always(move).__call__, lambda move: functools.partial(min, move)]
)
def test_functions_of_one_name_keep_their_own_replies(tmp_path, model):
    def calls(move):
        agent = pubzoo.text_agent(model(move), transcript=tmp_path / "t.jsonl")
        pubzoo.compare(GAME, agent, games=2)
        return agent.calls

    assert [bool(calls(move)) for move in ("call", "fold", "call")] == [True, True, False]


def test_a_functions_replies_are_kept_unasked_and_reused_only_when_asked(replies):
    first, second = Recorded(), Recorded()
    expected = match(first, name="a/b")
    assert match(second, name="a/b") == expected and len(second.prompts) == len(first.prompts)
    assert match(Recorded(stop_after=0), name="a/b", transcript=replies / "a-b.jsonl") == expected


SAVED = {
    "as written": lambda data: data,
    "by Notepad": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")[:-2],
    "with CR": lambda data: data.replace(b"\n", b"\r"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("stored", ["transcript-1.jsonl", "transcript-2.jsonl"])
def test_a_stored_transcript(tmp_path, stored, saved):
    path, model = tmp_path / "t.jsonl", digest("model")
    path.write_bytes(data := SAVED[saved]((ROOT / "tests" / "stored" / stored).read_bytes()))
    Transcript(path, "model", model).add("later", Reply("[fold]"))
    assert [reply.text for reply in Transcript(path, "model", model).replies.values()] == ["Hmm.", "[call]", "[fold]"]
    assert path.read_bytes().startswith(data)
    assert not Transcript(path, "model", digest("another")).replies


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my notes", "not JSON"),
        (b"\xff\xfe{\x00\n", "not JSON"),
        (b'{"a": 1}\n', "no format number"),
        (b'{"format": 1, "moves": []}', "some other file"),
        (b'{"format": 3}\n', "upgrade pubzoo"),
        (b'{"format": 1, "key": "a", "reply": ""}\x1a', "not JSON"),
        (b'{"format": 1, "ke {"format": 1, "key": "a", "reply": ""}', "not JSON"),
    ],
)
def test_another_file_is_refused_and_left_alone(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(pubzoo.BadInput, match=message):
        pubzoo.text_agent(sloppy, transcript=tmp_path / "t")
    assert (tmp_path / "t").read_bytes() == content


def test_bad_arguments_are_refused():
    async def later(prompt):
        return ""

    for ask, settings in (("model", {}), (later, {}), (sloppy, {"retries": -1}), (sloppy, {"at_once": 0})):
        with pytest.raises(pubzoo.BadInput):
            pubzoo.text_agent(ask, **settings)


def test_a_text_agent_is_asked_what_stored_transcripts_hold():
    """The replies of an earlier release are reused only if its opponents still draw the same numbers."""
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return "[" + prompt.rpartition("## Your moves")[2].split("[")[1].partition("]")[0] + "]"

    agent = pubzoo.text_agent(ask, at_once=3)
    pubzoo.compare("blind_mans_bluff", agent, ["crowd", "pretrained:2", "casual"], 24, series=2)
    assert hashlib.md5("".join(sorted(prompts)).encode()).hexdigest()[:8] == "235b003b"
