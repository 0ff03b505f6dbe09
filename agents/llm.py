"""`llm:MODEL`: a text agent that asks a server with OpenAI's chat API."""

import os
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.text import AT_ONCE, MOST_AT_ONCE, MOST_RETRIES, TextAgent, text_agent
from pubzoo.envs.core.errors import BadInput, missing_extra
from pubzoo.envs.core.options import Settings

KEY_VARIABLE = "OPENAI_API_KEY"
NO_KEY = "none"  # the client insists on a key, though a local server wants none
SHORTEST_SECRET = 8  # a shorter key is a stand-in, and could be part of an honest reply


class LlmSettings(Settings):
    """Each defaults to its environment variable: PUBZOO_BASE_URL, PUBZOO_MAX_CALLS and so on."""

    base_url: str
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


class ChatModel:
    """A function from prompt to reply. The client library waits out rate limits and retries failed requests."""

    def __init__(self, model: str, settings: LlmSettings, request: dict[str, Any]) -> None:
        try:
            import openai
        except ModuleNotFoundError:
            raise missing_extra("llm:MODEL", "llm") from None
        key = os.environ.get(KEY_VARIABLE, "").strip() or NO_KEY
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{KEY_VARIABLE} holds a character that no key has")
        self.calls = 0
        self._counting = threading.Lock()
        self._model, self._settings, self._request = model, settings, request
        self._client = openai.OpenAI(
            base_url=settings.base_url, api_key=key, timeout=settings.timeout, max_retries=settings.http_retries
        )

    def __call__(self, prompt: str) -> str:
        with self._counting:
            if self.calls == self._settings.max_calls:
                raise self._stop(f"it has made the {self.calls:,} calls that --max-calls allows")
            self.calls += 1
        try:
            answer = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}], extra_body=self._request
            )
        except Exception as error:  # not chained, since a traceback would print what the server echoed
            server = urlsplit(self._settings.base_url).netloc.rpartition("@")[2]
            raise self._stop(f"asking {server}: {self._without_key(str(error)):.300}") from None
        choices = getattr(answer, "choices", None)
        if not isinstance(choices, list):
            raise self._stop("the server's answer is not a chat completion; --base-url usually ends in /v1")
        content = getattr(choices[0].message, "content", None) if choices else None
        return self._without_key(content) if isinstance(content, str) else ""

    def _without_key(self, text: str) -> str:
        key = self._client.api_key
        return text.replace(key, "(the key)") if len(key) >= SHORTEST_SECRET else text

    def _stop(self, cause: str) -> BotFailure:
        kept = self._settings.transcript
        advice = f"The replies so far are in {kept}: run it again to go on" if kept else "--transcript keeps replies"
        return BotFailure(f"llm:{self._model}", f"{cause.rstrip('.')}. {advice}")


def llm_agent(model: str, request: dict[str, Any] | None = None, **settings: Any) -> TextAgent:
    """The agent `llm:MODEL`. `request` adds fields to each request, such as `{"temperature": 0}`.

    `settings` are `base_url`, `transcript`, `max_calls`, `timeout`, `http_retries`, `retries` and `at_once`.
    The key comes only from the environment variable OPENAI_API_KEY.
    """
    if not model:
        raise BadInput("llm: needs the server's name for a model, as in llm:my-model")
    variables = {name: os.environ.get(f"PUBZOO_{name.upper()}") for name in LlmSettings.model_fields}
    given = {name: value for name, value in variables.items() if value} | settings
    if not given.get("base_url"):
        raise BadInput(f"llm:{model} needs a server, and has no default: give --base-url, or set PUBZOO_BASE_URL")
    chosen = LlmSettings.check(given, f"llm:{model}")
    ask = ChatModel(model, chosen, request or {})
    return text_agent(ask, chosen.retries, at_once=chosen.at_once, transcript=chosen.transcript, name=f"llm:{model}")
