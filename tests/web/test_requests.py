"""What the server refuses, and the command that starts it."""

import os
import socket
import sys

import aiohttp
import filelock
import pytest

from pubzoo.cli import main
from pubzoo.envs.core.files import CONFIGS
from pubzoo.web import limits
from pubzoo.web.routes import PAGES, STATIC
from tests.helpers import ROOT, table
from tests.web.site import LOOPBACK, running, seats

CARDS = CONFIGS / "four_pints_cards.toml"


def new_table(game="four_pints-v0", names=("Ada", "casual"), **options):
    return {"game": game, "options": {"players": 2} | options, "seats": seats(*names)}


def test_other_hosts_and_origins_are_refused(tmp_path):
    with running(tmp_path, hosts=["Lab.example", "https://proxy.example:8443/", "fe80::1"]) as site:
        for host in (
            "localhost",
            f"localhost:{site.port}",
            "[::1]:80",
            "lab.example:8000",
            "proxy.example",
            "[fe80::1]",
        ):
            assert site.request("/", Host=host, Origin=f"http://{host}")[0] == 200
        for host in ("other.example", "localhost.other.example", "203.0.113.5", ""):
            assert site.request("/", Host=host)[0] == 403
        for origin in ("http://other.example", "null", f"http://{LOOPBACK}:{site.port + 1}"):
            assert site.request("/api/tables", new_table(), Origin=origin)[0] == 403
        assert site.request("/api/tables", new_table(), **{"Content-Type": "text/plain"})[0] == 400
        assert not list(tmp_path.iterdir())
        (link,) = site.start("blind_mans_bluff", "Ada", "casual")
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            site.sent(link, origin="http://other.example")


def test_the_pages_name_no_other_site(site):
    for path in [*PAGES, *(f"/static/{file.name}" for file in STATIC.iterdir())]:
        status, text = site.request(path)
        assert status == 200 and b"://" not in text.replace(b'xmlns="http://www.w3.org/2000/svg"', b"")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (new_table(names=("Ada", "tests/web/bots.py:Exits")), "no agent"),
        (new_table("blind_mans_bluff-v0", ("Ada", "tests/stored/run-1")), "no agent"),
        (new_table(names=("Ada", "llm:any")), "no agent"),
        (new_table(names=("Ada", "search:random")), "no agent"),
        (new_table(str(ROOT / "examples" / "relay.py")), "no game"),
        (new_table(cards=str(CARDS)), "is not TOML"),
        (new_table(players="2"), "players must be a whole number"),
        (new_table(players=3), "3 seats, not 2"),
        (new_table(colour=1), "unknown option"),
        (new_table(max_steps=limits.MOVES_IN_A_GAME + 1), "max steps"),
        (new_table(names=("Ada", "ADA ")), "same name"),
        (new_table(names=("A" * 25, "casual")), "1 to 24 characters"),
        (new_table(names=("A\x1b[2J", "casual")), "invisible sign"),
        (new_table(names=("A\u202e", "casual")), "invisible sign"),
        (new_table(names=["Ada"] * 14), "seats"),
        (b"[" * 100_000, "not JSON"),
        (b"\xff", "not JSON"),
        ([1], "the request"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_and_leaves_nothing(site, tmp_path, asked, cause):
    assert cause in site.refusal("tables", asked, 424 if cause.startswith("no ") else 400)
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_card_list_is_sent_as_its_text(site):
    (link,) = site.start("four_pints", "Ada", "casual", cards=CARDS.read_text("utf-8").replace("Lager", "Pils"))
    assert "Pils" in site.ask(f"seats/{link}")["rules"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"options": {"cards": str(CARDS)}}, "cards must be given in full"),
        ({"game": str(ROOT / "examples" / "relay.py")}, "no game"),
        ({"moves": ["draw"] * (limits.MOVES_IN_A_GAME + 1)}, "up to 5,000 moves"),
        ({"moves": ["draw"]}, "checksum"),
    ],
)
def test_a_bad_record_is_refused(site, change, cause):
    assert cause in site.refusal(
        "review", {"record": table("four_pints").record() | change}, 424 if cause == "no game" else 400
    )


def test_the_limits_on_requests_and_pages(site, monkeypatch):
    assert "1,000,000 bytes" in site.refusal("tables", b" " * (limits.REQUEST_BYTES + 1), 413)
    (link,) = site.start("red_or_black", "Ada", "casual")
    monkeypatch.setattr(limits, "PAGES_AT_A_TABLE", 0)
    with pytest.raises(aiohttp.WSServerHandshakeError, match="429"):
        site.sent(link)


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # some flags travel there

    def serve(*flags):
        monkeypatch.setattr(sys, "argv", ["pubzoo", "serve", f"--records={tmp_path}", "--port=0", *flags])
        with pytest.raises(SystemExit, match="2"):
            main()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return serve


def test_serve_names_what_keeps_it_from_starting(refusal, tmp_path, monkeypatch):
    assert "unknown agent 'nobody'" in refusal("--agents", "nobody")
    assert "--pace" in refusal("--pace=nan")
    assert "no pattern" in refusal("--allow-host=*.example")
    assert "one folder" in refusal("--records", "other")
    assert "FILE.py" in refusal("--env=kings")
    assert "--max-calls is for an agent llm:MODEL" in refusal("--max-calls=5")
    with socket.create_server((LOOPBACK, 0)) as taken:
        assert "already in use" in refusal(f"--port={taken.getsockname()[1]}")
    with filelock.FileLock(tmp_path / "tables" / ".lock"):
        assert "another pubzoo serve" in refusal()
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    assert "needs the web extra" in refusal()
