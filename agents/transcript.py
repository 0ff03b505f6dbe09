"""A text agent's prompts and replies as JSON Lines, from which a stopped match goes on."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format
from pubzoo.outputs import check_output

TRANSCRIPT_FORMAT = 1
MAX_LINE_BYTES = 10_000_000
_OPENING = b'{"format": '
_WRITING = threading.Lock()  # several agents may share one file


class Transcript:
    """`replies` holds each reply under its key. Any thread may `add`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        check_output(path)
        self.path = Path(path).resolve()
        self.replies: dict[str, str] = {}
        if self.path.exists():
            self._read()

    def _read(self) -> None:
        """A last line that a kill cut short is dropped, so that the file stays valid when it grows."""
        with self.path.open("r+b") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                where, ended = f"line {number} of the transcript {self.path}", line.endswith(b"\n")
                if len(line) == MAX_LINE_BYTES:
                    raise BadInput(f"{where} is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                try:
                    if line.strip():
                        self._take(json.loads(line.decode("utf-8-sig")), where)
                except (UnicodeDecodeError, json.JSONDecodeError, RecursionError):
                    if ended or not _OPENING.startswith(line[: len(_OPENING)]):
                        raise BadInput(f"{where} is not JSON in UTF-8") from None
                    file.truncate(file.tell() - len(line))
                    return
                if not ended:
                    file.write(b"\n")

    def _take(self, entry: Any, where: str) -> None:
        check_format(entry, where, TRANSCRIPT_FORMAT)
        if not all(isinstance(entry.get(field), str) for field in ("key", "reply")):
            raise BadInput(f"{where} has no key and reply, so this is some other file")
        self.replies[entry["key"]] = entry["reply"]

    def add(self, key: str, reply: str, **about: Any) -> None:
        line = json.dumps({"format": TRANSCRIPT_FORMAT, "key": key, **about, "reply": reply}) + "\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _WRITING, self.path.open("ab") as file:
            file.write(line.encode())
        self.replies[key] = reply
