import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from common.pinning import trusting
from dashboard import tls
from edge.trust.certificates import Authority, own_names

AUTHORITY = Authority.create()


@pytest.fixture
def ends(tmp_path):
    """The server's end as gunicorn makes it, and a client's that has said nothing yet."""
    file = tmp_path / "server.pem"
    file.write_text(AUTHORITY.issue("dashboard", own_names([]), datetime.now(UTC)))
    near, far = socket.socketpair()
    later = {"do_handshake_on_connect": False}
    with (
        tls.server_context(file).wrap_socket(near, server_side=True, **later) as server,
        trusting(AUTHORITY.public_pem).wrap_socket(far, **later) as client,
        ThreadPoolExecutor() as pool,
    ):
        yield server, client, pool


def test_a_silent_client_does_not_keep_its_thread(ends, monkeypatch):
    server, client, pool = ends
    monkeypatch.setattr(tls, "PATIENCE_S", 0.05)
    server.setblocking(True)
    with pytest.raises(TimeoutError):
        server.do_handshake()
    server.settimeout(40)
    list(pool.map(lambda end: end.do_handshake(), [server, client]))
    server.setblocking(True)
    with pytest.raises(TimeoutError):
        server.recv(1)


def test_one_thread_sends_while_another_waits_to_read(ends):
    server, client, pool = ends
    list(pool.map(lambda end: end.do_handshake(), [server, client]))
    reading = pool.submit(server.recv, 2)
    picture = bytes(range(256)) * 4096
    pool.submit(server.sendall, picture)
    with client.makefile("rb") as stream:
        assert stream.read(len(picture)) == picture
    client.sendall(b"okay")
    assert (reading.result(), server.recv(2)) == (b"ok", b"ay")
