"""A tournament's entrants are kept apart, and a folder of submissions is read as a teacher would read it."""

import os
import time

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.arena import entrant
from pubzoo.arena.entrant_side import LOG_BYTES
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.tournament import in_rounds
from pubzoo.evaluate.tournaments.submissions import Submissions

BLUFF, GUESS = "blind_mans_bluff", "red_or_black"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def bot(act="pass", top=""):
    return f"""{top}
class Bot:
    def __init__(self, seat): self.seat = seat
    def act(self, observation):
        {act}
        return max(self.seat.legal_moves().values())
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def test_nothing_that_an_entrant_does_to_its_interpreter_reaches_another(tmp_path):
    vandal = "import builtins, numpy as np, os, sys\nnp.seterr(all='raise'); os.chdir('/'); sys.stdout.close()"
    files = {
        "vandal.py": bot("builtins.sorted = None", vandal),
        "victim.py": bot("print(sorted(np.log(observation['action_mask'] * 0.0))[0])", "import numpy as np"),
        **{f"{name}/mine.py": f"NAME = {name!r}" for name in ("ann", "bo")},
        **{
            f"{name}/bot.py": bot(f"assert importlib.import_module('mine').NAME == {name!r}", "import importlib")
            for name in ("ann", "bo")
        },
        "loud.py": bot("print('é✓\\x1b[2J' * 5000); os.write(1, b'x')", "import os"),
    }
    result = pubzoo.tournament(GUESS, write(tmp_path / "class", files), 4, workers=0, out=tmp_path / "out")
    assert not result.failures and len(result.matches) == 20
    logs = {path.stem: path.read_text("utf-8") for path in (tmp_path / "out/logs").iterdir()}
    assert "-inf" in logs["victim"] and "é✓\\x1b" in logs["loud"] and not logs["ann-bot"] and "é" not in logs["victim"]
    assert LOG_BYTES <= len(logs["loud"].encode()) < LOG_BYTES + 100


PEEKS = """
import gc, os
from pubzoo.envs.drivers.aec import TableEnv
class Bot:
    def __init__(self, seat): self.seat = seat
    def act(self, observation):
        assert not [found for found in gc.get_objects() if isinstance(found, TableEnv)]
        print(os.getpid(), self.seat.name, self.seat.history()[0], len(self.seat.history()))
        return max(self.seat.legal_moves().values())
"""


def test_each_seat_has_a_process_that_holds_no_game(tmp_path):
    result = pubzoo.tournament(BLUFF, [write(tmp_path, {"peeks.py": PEEKS}), "casual"], 4, workers=0)
    processes = {line.split()[0] for line in result.logs["peeks"].splitlines()}
    assert not result.failures and len(processes) == 1 + 3 and str(os.getpid()) not in processes


ASKS_ALL = """
import zlib
class Bot:
    def __init__(self, seat): self.seat, self.seen = seat, ""
    def reset(self): self.seen += str((self.seat.view(), self.seat.legal_moves()))
    def finish(self): self.seen += str((self.seat.scores(), self.seat.winners()))
    def act(self, observation):
        seat, moves = self.seat, list(self.seat.legal_moves())
        shown = seat.history(), seat.text(), seat.prompt(), seat.rules_text(), seat.view(), seat.rng.random()
        twin = seat.resample().state().tolist()
        return moves[zlib.crc32(str((self.seen, shown, twin, observation)).encode()) % len(moves)]
"""
REMEMBERS = """
import numpy as np, pubzoo
class Bot(pubzoo.MemoryPolicy):
    def allocate(self, tables, players, rng): self.asked = np.zeros((tables, players))
    def probabilities_at(self, observations, masks, turns):
        self.asked[turns.tables, turns.seats] += 1
        return masks * np.arange(1.0, masks.shape[1] + 1) ** self.asked[turns.tables, turns.seats, None]
"""


@pytest.mark.parametrize(("source", "forks"), [(ASKS_ALL, True), (REMEMBERS, True), (ASKS_ALL, False)])
def test_an_entrant_plays_as_it_would_in_this_process(tmp_path, monkeypatch, source, forks):
    spec = f"{write(tmp_path, {'mine.py': source})}/mine.py:Bot"
    here = pubzoo.tournament(
        BLUFF, {"a": find_player(spec, Variant(BLUFF, {})), "b": "casual"}, 8, workers=0, players=2
    )
    if not forks:
        monkeypatch.delattr(os, "fork")
    apart = pubzoo.tournament(BLUFF, {"a": spec, "b": "casual"}, 8, workers=0, players=2)
    assert not apart.failures
    for pair, match in here.matches.items():
        assert np.array_equal(match.per_game["margin"], apart.matches[pair].per_game["margin"])


def test_a_stall_costs_one_game_and_leaves_no_process(tmp_path):
    stalls = f"if not os.path.exists(mark := {str(tmp_path / 'once')!r}): open(mark, 'w').close(); sum(range(10**12))"
    started = time.monotonic()
    agents = [write(tmp_path / "class", {"slow.py": bot(stalls, "import os")}), "casual"]
    result = pubzoo.tournament(GUESS, agents, 8, workers=0, move_seconds=0.5)
    assert result.total("slow", "forfeits") == 1 and "over 0.5 s for a move" in result.failures[0].cause
    assert time.monotonic() - started < 60 and not entrant._SERVERS


def test_each_submission_is_entered_once_or_named(tmp_path):
    files = dict.fromkeys(["ada.py", "carol/src/bot.py", "DAVE.PY", "erin.py.txt", "expert.py", "base.py"], bot()) | {
        "ada.py.txt": bot(),
        "fay.py": "from base import Bot as Base\nclass Mine(Base): pass",
        "gus/bot.py": bot("from fallback import Bot"),
        "gus/fallback.py": bot(),
        "gus/test_bot.py": "import bot\nclass TestBot: pass",
        "gus/train.py": "while True: pass",
        "gus/venv/pyvenv.cfg": "",
        "gus/venv/lib/other.py": bot(),
        "hal.zip": "",
        "ivy/bot.ipynb": "{}",
        "jo/notes.pdf": "",
        "kit.py": "def act(observation): return 0",
        "README.md": "",
        "__MACOSX/._ada.py": "",
    }
    folder = write(tmp_path / "class", files)
    with pytest.warns(UserWarning, match="hal.zip is left out: it is an archive"):
        result = pubzoo.tournament(GUESS, [folder, folder / "ada.py", "expert"], 2, workers=0)
    assert set(result.agents) == {"ada", "carol/src/bot", "DAVE", "erin", "expert.py", "fay", "gus/bot", "expert"}
    named = {os.path.relpath(path, folder) for path in result.left_out}
    assert named == {"ada.py.txt", "base.py", "hal.zip", "ivy/bot.ipynb", "jo", "kit.py"} and not result.failures
    assert "it is a notebook" in result.write(tmp_path / "out").read_text()


def test_an_edition_follows_helpers_and_weights_but_not_classmates(tmp_path):
    files = {"ann.py": bot("import helper; open('ann.npy')"), "helper.py": "", "ann.npy": "", "bo.py": bot()}
    read, editions = Submissions(write(tmp_path, files)), []
    for name in ("ann.py", "helper.py", "ann.npy", "bo.py"):
        (tmp_path / name).write_text(files[name] + "# edited")
        editions.append(read.edition(tmp_path / "ann.py"))
    assert len(set(editions)) == 3 and editions[2] == editions[3]


@pytest.mark.parametrize("count", [2, 5, 6])
def test_in_each_round_an_agent_meets_one_other_both_ways(count):
    pairs = list(in_rounds(list(range(1, count + 1))))
    assert len(set(pairs)) == len(pairs) == count * (count - 1)
    for start in range(0, len(pairs), size := count // 2 * 2):
        alone, tables = zip(*pairs[start : start + size], strict=True)
        assert len(set(alone)) == size and set(alone) == set(tables)
