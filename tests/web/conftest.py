import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("aiohttp", reason="the web extra is not installed")


@pytest.fixture
def site(tmp_path):
    from tests.web.site import running

    with running(tmp_path) as client:
        yield client


class Mumbler(BaseHTTPRequestHandler):
    """A language model that never names a move."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls += 1
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hmm."}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model(tmp_path_factory, monkeypatch):
    """The server of `llm:mock`."""
    pytest.importorskip("openai")
    monkeypatch.chdir(tmp_path_factory.mktemp("model"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Mumbler) as server:
        server.calls = 0
        monkeypatch.setenv("PUBZOO_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
