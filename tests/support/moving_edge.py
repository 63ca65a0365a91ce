"""Changes the edge's address under a connected client. Run it in an empty network namespace."""

import subprocess
import sys
from pathlib import Path

import requests

from common import discovery, joining, link
from tests.support.brokers import wait_until
from tests.support.sites import SecureSite

OLD, NEW = "10.9.0.1", "10.9.0.2"


def main(program, folder):
    def ip(words):
        subprocess.run([program, *words.split()], check=True)

    def is_certified(address):
        try:
            return requests.get(f"https://{address}:{port}/sign-in", verify=site.keys.authority).ok
        except requests.exceptions.SSLError:
            return False

    assert not discovery.own_addresses(), "this is not an empty network namespace"
    link.KEEPALIVE_S = 1  # or the loss would take 20 s to show
    ip("link set lo up multicast on")
    ip(f"address add {OLD}/32 dev lo")
    with SecureSite(Path(folder), host="0.0.0.0").running() as site:
        port, code = site.dashboard.port, site.code("late")
        assert code.addresses == (OLD,)
        with link.Link(site.join("gate")) as camera:
            wait_until(lambda: camera.connected)
            ip(f"address delete {OLD}/32 dev lo")
            wait_until(lambda: not camera.connected)
            ip(f"address add {NEW}/32 dev lo")
            wait_until(lambda: camera.connected)
        assert joining.join(code, "camera")[1].host == NEW
        wait_until(lambda: is_certified(NEW))


if __name__ == "__main__":
    main(*sys.argv[1:])
