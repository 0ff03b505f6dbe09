"""A real two-node Ray cluster, with a worker killed mid-run. Run only by test_integrations, in a private network."""

import contextlib
import ipaddress
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ADDRESS = "127.0.0.1:6391"
NODE = [
    "--num-cpus=1",
    "--disable-usage-stats",
    "--node-ip-address=127.0.0.1",
    "--object-store-memory=100000000",
]
SWEEP = (
    "sweep --envs red_or_black --seeds 0 1 --steps 150000 --hyper tables=64 --hyper hidden=[16] --hyper final_games=50"
)
TOURNAMENT = "tournament --env red_or_black --games 40 --agents pretrained bots.py:First"
BOT = """
class First:
    def __init__(self, seat): self.seat = seat
    def act(self, observation): return min(self.seat.legal_moves().values())
"""


def pubzoo(command, folder):
    return subprocess.Popen(
        [sys.executable, "-m", "pubzoo", *command.split()], cwd=folder, stdout=subprocess.PIPE, text=True
    )


def finish(run):
    out = run.communicate()[0]
    assert run.returncode == 0, out
    return out


def a_busy_worker():
    """This process namespace holds only what this file started."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::_all_replies"):
                return process
    return None


def check_connections():
    connections = psutil.net_connections("tcp")
    peers = {ipaddress.ip_address(c.raddr.ip.removeprefix("::ffff:")) for c in connections if c.raddr}
    assert peers and all(peer.is_loopback for peer in peers)
    print("listens on", {c.laddr.ip for c in connections if c.status == psutil.CONN_LISTEN})


def main(folder):
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == ["lo"]
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # for this cluster and its clients
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 (or other tests starve the workers)
    ray = [sys.executable, "-m", "ray.scripts.scripts", "start", *NODE]
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as elsewhere:
        head = ["--head", "--port=6391", "--include-dashboard=false", f"--temp-dir={elsewhere}"]
        subprocess.run([*ray, *head], cwd=elsewhere, check=True, stdout=subprocess.DEVNULL)
        subprocess.run([*ray, f"--address={ADDRESS}"], cwd=elsewhere, check=True, stdout=subprocess.DEVNULL)

        sweep = pubzoo(f"{SWEEP} --out on-ray --ray-address {ADDRESS}", folder)
        while not (worker := a_busy_worker()):
            assert sweep.poll() is None
            time.sleep(0.1)
        time.sleep(1)
        check_connections()
        worker.kill()
        finish(sweep)
        assert "2 are finished and skipped" in finish(pubzoo(f"{SWEEP} --out on-ray --ray-address {ADDRESS}", folder))
        finish(pubzoo(f"{SWEEP} --out here", folder))
        on_ray, here = (
            [p.read_bytes() for p in sorted(folder.glob(f"{out}/*/policy.*"))] for out in ("on-ray", "here")
        )
        assert len(here) == 2 and on_ray == here

        (folder / "bots.py").write_text(BOT)
        finish(pubzoo(f"{TOURNAMENT} --json on-ray.json --ray-address {ADDRESS}", folder))
        finish(pubzoo(f"{TOURNAMENT} --json here.json", folder))
        assert json.loads((folder / "on-ray.json").read_text()) == json.loads((folder / "here.json").read_text())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
