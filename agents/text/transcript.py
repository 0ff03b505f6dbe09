"""A text agent's prompts and replies as JSON Lines, from which a stopped match goes on."""

import json
import os
import re
import threading
from pathlib import Path
from typing import Any, NamedTuple

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format
from pubzoo.outputs import check_output

TRANSCRIPT_FORMAT = 2
FOLDER = Path("replies")
MAX_LINE = 100_000_000  # characters
_OPENING = '{"format": '
_WRITING = threading.Lock()  # several agents may share one file


class Reply(NamedTuple):
    text: str
    finish_reason: str | None = None  # as the server gave it
    reasoning: str = ""  # thinking that came apart from the text; it is kept, and never read for a move


def default_path(name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip(".-")
    return FOLDER / f"{stem:.100}.jsonl"


class Transcript:
    """One agent's replies, in a file that others may share. Any thread may `add`.

    `model` is a digest of the agent's model and settings. `replies` holds those to reuse, by their keys.
    """

    def __init__(self, path: str | os.PathLike[str], agent: str, model: str, reuses: bool = True) -> None:
        check_output(path)
        self.path, self._agent, self.model, self._reuses = Path(path).resolve(), agent, model, reuses
        self.replies: dict[str, Reply] = {}
        if self.path.exists():
            with _WRITING:
                entries = self._read()
            self._take(entries if reuses else [])

    def _take(self, entries: list[dict[str, Any]]) -> None:
        own = [entry for entry in entries if entry.get("agent") == self._agent]
        # Format 1 has no model, so its replies belong to the first that went on from them.
        heir = next((entry["model"] for entry in own if "model" in entry), self.model)
        for entry in own:
            maybe_outage = "model" not in entry and not entry["reply"]
            if entry.get("model", heir) == self.model and not maybe_outage:
                self.replies[entry["key"]] = Reply(entry["reply"], entry.get("finish_reason"))

    def _read(self) -> list[dict[str, Any]]:
        """A last line that a kill cut short is dropped, so that the file stays valid when it grows."""
        entries, line, size = [], "\n", self.path.stat().st_size
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                    if line.strip():
                        entries.append(_entry(line, f"line {number} of the transcript {self.path}"))
        except UnicodeDecodeError:
            raise BadInput(f"the transcript {self.path} is not JSON in UTF-8") from None
        except _TornLine:
            if self.path.stat().st_size == size:  # or else another process was writing it
                os.truncate(self.path, size - len(line.encode()))
        else:
            if not line.endswith("\n"):
                self._append("\n")
        return entries

    def add(self, key: str, reply: Reply, **about: Any) -> None:
        entry = {"format": TRANSCRIPT_FORMAT, "key": key, "agent": self._agent, "model": self.model, **about}
        entry |= {"reply": reply.text, "finish_reason": reply.finish_reason, "reasoning": reply.reasoning}
        if self._reuses:
            self.replies[key] = reply
        with _WRITING:
            self._append(json.dumps(entry) + "\n")

    def _append(self, text: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab", buffering=0) as file:
            if (written := file.write(text.encode())) < len(text):
                file.truncate(file.tell() - written)  # or the next line would be joined to this half
                raise OSError(f"there is no room to write {self.path}")


class _TornLine(Exception):
    pass


def _entry(line: str, where: str) -> dict[str, Any]:
    if len(line) == MAX_LINE:
        raise BadInput(f"{where} is longer than the limit of {MAX_LINE:,} characters")
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError) as error:
        begins_one_entry = _OPENING.startswith(line[: len(_OPENING)]) and line.count(_OPENING) <= 1
        if begins_one_entry and not line.endswith("\n") and not str(error).startswith("Extra data"):
            raise _TornLine from None
        raise BadInput(f"{where} is not JSON") from None
    check_format(entry, where, TRANSCRIPT_FORMAT)
    if not all(isinstance(entry.get(field), str) for field in ("key", "reply")):
        raise BadInput(f"{where} has no key and reply, so this is some other file")
    entry.pop("prompt", None)  # most of the file, and not needed to go on
    return entry
