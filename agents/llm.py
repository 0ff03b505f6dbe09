"""`llm:MODEL`: a text agent that asks a server with OpenAI's chat API."""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.text.agent import AT_ONCE, MOST_AT_ONCE, MOST_RETRIES, TextAgent, digest
from pubzoo.agents.text.transcript import Reply, Transcript, default_path
from pubzoo.envs.core.errors import BadInput, missing_extra, plain
from pubzoo.envs.core.options import Settings
from pubzoo.envs.text.answers import text_of

KEY_VARIABLE = "OPENAI_API_KEY"
NO_KEY = "none"  # the client insists on a key, though a local server wants none
SHORTEST_SECRET = 8  # a shorter key is a stand-in, and could be part of an honest reply
FAILED = ("error", "abort", "insufficient_system_resource")  # servers' reasons for a reply that they gave up
NO_COMPLETION = 599  # a status that no server uses, and that the client library retries
OWN_FIELDS = ("model", "messages", "stream")  # of a request
# OpenAI's reasoning models refuse the first name, and some local servers ignore the second without a word.
LIMIT, NEWER_LIMIT = "max_tokens", "max_completion_tokens"


class LlmSettings(Settings):
    """Each but `request` defaults to its environment variable: PUBZOO_BASE_URL, PUBZOO_MAX_CALLS and so on."""

    base_url: str
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    request: dict[str, Any] = Field({})
    transcript: Path | None = None
    max_calls: int = Field(10_000, ge=0)
    timeout: float = Field(120, gt=0, le=86_400)  # seconds
    http_retries: int = Field(5, ge=0, le=MOST_RETRIES)
    retries: int = Field(1, ge=0, le=MOST_RETRIES)
    at_once: int = Field(AT_ONCE, ge=1, le=MOST_AT_ONCE)

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, address: str) -> str:
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must be a web address, such as http://127.0.0.1:8000/v1")
        return address

    @field_validator("request")
    @classmethod
    def _only_adds(cls, request: dict[str, Any]) -> dict[str, Any]:
        for field in filter(request.get, OWN_FIELDS):
            raise ValueError(f"it cannot set {field!r}")
        return request

    @property
    def server(self) -> str:
        """The address without any password."""
        parts = urlsplit(self.base_url)
        return parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")

    @property
    def identity(self) -> str:
        """A digest of all that decides a model's replies, in which 0 is 0.0."""
        return digest(self.server, json.loads(json.dumps(self.fields, sort_keys=True, default=repr), parse_int=float))

    @property
    def fields(self) -> dict[str, Any]:
        """All that a request holds beside the model and the prompt."""
        return self.model_dump(include={"temperature", "max_tokens"}, exclude_none=True) | self.request


def _is_outage(body: Any) -> bool:
    """Some servers report one with status 200."""
    match body:
        case {"choices": [{"message": dict()} as choice, *_]}:
            return bool(body.get("error") or choice.get("error")) or choice.get("finish_reason") in FAILED
    return True


def _wants_newer_limit(refusal: Any) -> bool:
    """Not a limit that is only too large, whose refusal may name both."""
    unsupported = refusal.code == "unsupported_parameter" and refusal.param == LIMIT
    return unsupported or (NEWER_LIMIT in str(refusal) and "support" in str(refusal).casefold())


def _reply_in(body: Any) -> Reply:
    choice = body["choices"][0]
    message, content = choice["message"], choice["message"].get("content")
    aside = [message.get(field) for field in ("reasoning_content", "reasoning", "refusal")]
    aside += [part for part in content if not text_of(part)] if isinstance(content, list) else []
    reasoning = "\n".join(part if isinstance(part, str) else json.dumps(part) for part in aside if part)
    return Reply(text_of(content), choice.get("finish_reason"), reasoning)


class ChatModel:
    """A function from prompt to reply. The client library waits out rate limits and retries failed requests."""

    def __init__(self, model: str, settings: LlmSettings) -> None:
        try:
            import openai
        except ModuleNotFoundError:
            raise missing_extra("llm:MODEL", "llm") from None
        key = os.environ.get(KEY_VARIABLE, "").strip() or NO_KEY
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{KEY_VARIABLE} holds a character that no key has")
        self._model, self._settings, self._fields = model, settings, settings.fields
        self._counting, self._waiting, self._heard = threading.Lock(), 0, time.monotonic()
        hooks: Any = {"request": [self._allow_for_queue], "response": [self._notice_outage]}
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=key,
            timeout=settings.timeout,
            max_retries=settings.http_retries,
            http_client=openai.DefaultHttpxClient(event_hooks=hooks),
        )

    def __call__(self, prompt: str) -> Reply:
        self._count(+1)
        try:
            response = self._request(prompt, self._fields)
        except Exception as error:  # not chained, since a traceback would print what the server echoed
            raise BotFailure(f"llm:{self._model}", self._cause_of(error)) from None
        finally:
            self._count(-1)
        text, finish_reason, reasoning = _reply_in(response.http_response.json())
        return Reply(self._without_key(text), finish_reason, self._without_key(reasoning))

    def _request(self, prompt: str, fields: dict[str, Any]) -> Any:
        from openai import BadRequestError

        try:
            return self._client.chat.completions.with_raw_response.create(
                model=self._model, messages=[{"role": "user", "content": prompt}], extra_body=fields
            )
        except BadRequestError as refusal:
            if LIMIT not in fields or not _wants_newer_limit(refusal):
                raise
        renamed = {NEWER_LIMIT: fields[LIMIT]} | {key: value for key, value in fields.items() if key != LIMIT}
        response = self._request(prompt, renamed)
        self._fields = renamed
        return response

    def _count(self, change: int) -> None:
        with self._counting:
            if not self._waiting:
                self._heard = time.monotonic()
            self._waiting += change

    def _allow_for_queue(self, request: Any) -> None:
        """A server may answer one request at a time, so each that waits adds its time, unless it has gone silent."""
        timeout = self._settings.timeout
        if time.monotonic() - self._heard < timeout:
            request.extensions["timeout"]["read"] = timeout * self._waiting

    def _notice_outage(self, response: Any) -> None:
        """Give an outage the status of an error, so that it is retried as one."""
        self._heard = time.monotonic()
        if not response.is_success:
            return
        response.read()
        try:
            failed = _is_outage(response.json())
        except ValueError:
            failed = True
        if failed:
            response.status_code = NO_COMPLETION

    def _cause_of(self, error: Any) -> str:
        server, cause = self._settings.server, str(error)
        if getattr(error, "status_code", None) == NO_COMPLETION:
            cause = f"the answer is not a chat completion: {error.response.text}"
        advice = "" if server.endswith("/v1") else " (--base-url usually ends in /v1)"
        return f"asking {server}{advice}: {self._without_key(cause):.300}"

    def _without_key(self, text: str) -> str:
        key = self._client.api_key
        return text.replace(key, "(the key)") if len(key) >= SHORTEST_SECRET else text


def llm_agent(model: str, request: dict[str, Any] | None = None, **settings: Any) -> TextAgent:
    """The agent `llm:MODEL`. `request` adds fields to each request, such as `{"top_p": 0.9}`.

    `settings` are `base_url`, `temperature`, `max_tokens`, `transcript`, `max_calls`, `timeout`, `http_retries`,
    `retries` and `at_once`. The key comes only from the environment variable OPENAI_API_KEY.
    """
    if not model:
        raise BadInput("llm: needs the server's name for a model, as in llm:my-model")
    name, request = f"llm:{model}", {} if request is None else request
    variables = {key: os.environ.get(f"PUBZOO_{key.upper()}") for key in LlmSettings.model_fields}
    given = {key: value for key, value in variables.items() if value} | settings | {"request": request}
    if not given.get("base_url"):
        raise BadInput(f"{name} needs a server, and has no default: give --base-url, or set PUBZOO_BASE_URL")
    chosen = LlmSettings.check(given, name)
    for key in settings.keys() & request.keys():
        raise BadInput(f"{name}: {key} is given twice, once in request")
    ask, identity = ChatModel(model, chosen), chosen.identity
    transcript = Transcript(chosen.transcript or default_path(name), name, identity)
    if transcript.replies and not chosen.transcript:
        print(f"{plain(name)} reuses its replies in {transcript.path}; move that file to ask afresh", file=sys.stderr)
    return TextAgent(ask, transcript, name, chosen.retries, chosen.at_once, chosen.max_calls)
