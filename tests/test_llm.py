"""`llm:MODEL` against a small server of the test's own."""

import json
import os
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pubzoo
from pubzoo.agents.llm import llm_agent
from tests.test_command_line import run as run
from tests.test_text_agents import GAME, offered

pytest.importorskip("openai")
KEY = "sk-a-secret-of-the-test"


def completion(content, finish_reason="stop", **more):
    return 200, {"choices": [{"finish_reason": finish_reason, "message": {"content": content, **more}}]}


def kept(replies):
    return [json.loads(line) for path in replies.iterdir() for line in path.read_text().splitlines()]


class Handler(BaseHTTPRequestHandler):
    """Gives the answers in the server's `script` first, and then each prompt's first move."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        legal = completion(f"[{offered(request['messages'][0]['content'])[0]}]")
        answer = self.server.script.pop(0) if self.server.script else legal
        if answer == "hang":
            self.server.closing.wait()
            return
        with self.server.slot:
            self.server.closing.wait(self.server.seconds_each)
        status, body = answer[0], json.dumps(answer[1]).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "proxy" not in k.lower()})
    os.environ["OPENAI_API_KEY"] = KEY
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 64
        server.server_bind()
        server.server_activate()
        server.requests, server.script, server.closing = [], [], threading.Event()
        server.slot, server.seconds_each = threading.Lock(), 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def match(server, **settings):
    agent = llm_agent("org/tiny:7b", **{"base_url": server.url, "at_once": 1} | settings)
    return pubzoo.compare(GAME, agent, games=2)


def test_a_request_has_the_model_the_prompt_and_the_key(server):
    result = match(server, temperature=0, max_tokens=9, request={"top_p": 1})
    path, authorization, request = server.requests[0]
    assert (result.agent, result.invalid_replies) == ("llm:org/tiny:7b", 0)
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert [request[field] for field in ("model", "temperature", "max_tokens", "top_p")] == ["org/tiny:7b", 0, 9, 1]


@pytest.mark.parametrize(
    "refusal",
    [
        {"message": "No such parameter", "param": "max_tokens", "code": "unsupported_parameter"},
        {"message": "A proxy says: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."},
    ],
)
def test_a_reasoning_model_gets_the_limit_by_the_name_that_it_takes(server, refusal):
    server.script = [(400, {"error": refusal})]
    assert match(server, max_tokens=9).invalid_replies == 0
    limits = [(request.get("max_tokens"), request.get("max_completion_tokens")) for *_, request in server.requests]
    assert len(limits) > 2 and limits == [(9, None)] + [(None, 9)] * (len(limits) - 1)


def test_a_limit_that_is_too_large_is_not_sent_by_a_name_that_the_server_may_ignore(server):
    server.script = [(400, {"error": {"message": "'max_tokens' or 'max_completion_tokens' is too large"}})]
    with pytest.raises(pubzoo.BotFailure, match="too large"):
        llm_agent("tiny", base_url=server.url, max_tokens=10**9).ask("## Your moves\n[call]")
    assert len(server.requests) == 1


def test_rate_limits_errors_and_time_outs_are_retried(server, tmp_path):
    expected, requests = match(server), len(server.requests)
    server.script = [(429, {"error": {}}), (500, {}), "hang"]
    assert match(server, timeout=1, transcript=tmp_path / "t") == expected
    assert len(server.requests) >= 2 * requests + 3


def test_an_outage_with_status_200_is_retried_and_never_stored(server, replies):
    server.script = [(200, {"error": {"code": 429}}), completion("[fold]", "error"), (200, {"choices": []})]
    assert match(server).invalid_replies == 0
    assert [line["attempt"] for line in kept(replies)] == [0] * (len(server.requests) - 3)


def test_only_a_finished_answer_counts_and_the_rest_is_kept(server, replies):
    parts = [{"type": "thinking", "thinking": "[fold]"}, {"type": "text", "text": "I pass"}]
    server.script = [completion("[fold]", "length"), completion(None, reasoning_content="[fold]"), completion(parts)]
    match(server, retries=3)
    cut, silent, passing, *_ = kept(replies)
    assert (cut["move"], cut["finish_reason"], silent["move"], silent["reasoning"]) == (None, "length", None, "[fold]")
    assert (passing["move"], passing["reply"]) == (None, "I pass") and "[fold]" in passing["reasoning"]


def test_replies_are_reused_by_default_for_the_same_server_and_settings_alone(server):
    def asks(**settings):
        server.requests.clear()
        match(server, **settings)
        return bool(server.requests)

    assert asks() and asks(temperature=1) and asks(max_tokens=5) and asks(base_url=f"{server.url}/other")
    assert not (asks(timeout=9) or asks(request={"temperature": 1.0}) or asks(base_url=f"{server.url}/"))


def test_a_request_may_wait_its_turn_at_a_server_with_one_slot(server):
    server.seconds_each = 0.1
    agent = llm_agent("tiny", base_url=server.url, timeout=0.8, http_retries=0)
    with ThreadPoolExecutor(agent.at_once) as pool:
        replies = list(pool.map(agent.ask, ["## Your moves\n[call]"] * agent.at_once))
    assert {reply.text for reply in replies} == {"[call]"}


def test_empty_replies_are_invalid_replies(server):
    server.script = [completion(None), completion(""), completion([]), completion(None, refusal="No")]
    assert match(server).invalid_replies == 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([(401, {"error": {"message": f"Incorrect key {KEY}"}})], "401"),
        ([(503, {})] * 2, "503"),
        ([(200, {"hello": KEY})] * 2, "not a chat completion"),
        ([(200, {"error": {"message": "rate-limited"}})] * 2, "rate-limited"),
    ],
)
def test_a_lasting_error_stops_the_match_without_showing_the_key(server, script, message):
    server.script = list(script)
    with pytest.raises(pubzoo.BotFailure, match=message) as raised:
        match(server, http_retries=1)
    assert len(server.requests) == len(script)
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_the_cap_stops_a_command_and_the_transcript_lets_it_go_on(server, run, tmp_path):
    command = f"compare --env {GAME} --agent llm:tiny --games 12 --base-url {server.url} --json result.json"
    assert run(command)[0] == 0
    expected, calls = (tmp_path / "result.json").read_text(), len(server.requests)
    server.requests.clear()
    status, _, errors = run(f"{command} --transcript t.jsonl --max-calls 5")
    assert (status, len(server.requests)) == (2, 5)
    assert "--max-calls" in errors[-1] and "t.jsonl" in errors[-1]
    assert run(f"{command} --transcript t.jsonl --max-calls 100")[0] == 0
    assert ((tmp_path / "result.json").read_text(), len(server.requests)) == (expected, calls)


def test_a_game_in_the_terminal_and_its_replay_mark_a_stand_in(server, run):
    server.script = [completion("Hmm.")] * 2
    played = run(f"play --env {GAME} --against llm:tiny --base-url {server.url} --seed 0 --out g.json", "call\n" * 9)
    assert played[1].count("stood in") == run("replay g.json")[1].count("stood in") == 1


def test_an_echoed_key_stays_out_of_the_transcript(server, tmp_path):
    server.script = [completion(f"Your key is {KEY}")]
    match(server, transcript=tmp_path / "t.jsonl")
    assert "Your key is (the key)" in (tmp_path / "t.jsonl").read_text()


def test_there_is_no_default_address(server):
    os.environ["OPENAI_BASE_URL"] = server.url
    with pytest.raises(pubzoo.BadInput, match="--base-url"):
        pubzoo.compare(GAME, "llm:tiny", games=2)
    assert not server.requests


def test_mistakes_are_refused_before_any_request(server, monkeypatch):
    with pytest.raises(pubzoo.BadInput, match="web address"):
        llm_agent("tiny", base_url=server.url.removeprefix("http://"))
    with pytest.raises(pubzoo.BadInput, match="name for a model"):
        llm_agent("", base_url=server.url)
    with pytest.raises(pubzoo.BadInput, match="cannot set 'stream'"):
        llm_agent("tiny", {"stream": True}, base_url=server.url)
    with pytest.raises(pubzoo.BadInput, match="temperature is given twice"):
        llm_agent("tiny", {"temperature": 0}, base_url=server.url, temperature=1)
    os.environ["OPENAI_API_KEY"] = "two\nlines"
    with pytest.raises(pubzoo.BadInput, match="OPENAI_API_KEY holds"):
        llm_agent("tiny", base_url=server.url)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(pubzoo.BadInput, match=r"\.\[llm\]"):
        llm_agent("tiny", base_url=server.url)
