"""Tandem's own Mosquitto, kept in step with the store and with the machine's addresses.

Mosquitto is a child of this process, so making it read its files again takes no root.
"""

import logging
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from sqlalchemy.exc import DBAPIError

from common import discovery
from common.errors import TandemError
from common.files import write_private
from common.messages.summaries import Group
from common.pinning import fingerprint
from common.settings.base import Login
from common.settings.broker import SiteBrokerSettings
from edge.store.database import open_store
from edge.store.groups import read_groups
from edge.store.members import Member, members
from edge.trust import mosquitto
from edge.trust.keys import CLIENTS, Keys

log = logging.getLogger(__name__)

TURN_S = 0.5


class Broker:
    """Enter it, then `turn` for ever."""

    def __init__(self, settings: SiteBrokerSettings) -> None:
        self._settings = settings
        self._keys = Keys(settings.data_folder)
        self._folder = self._keys.server("broker").parent
        self._authority = self._keys.set_up(settings)
        self._store = open_store(settings)
        logins = {service: Login.read(self._keys.login(service)) for service in CLIENTS}
        self._services = {name: mosquitto.password_hash(it.password) for name, it in logins.items()}
        self._local_address = logins["edge"].host, settings.port
        self._written: tuple[list[Member], list[Group]] | None = None
        self._stale = False  # Mosquitto has yet to read a file that changed
        self._announced: list[str] = []
        self._announcement = ExitStack()

    def __enter__(self) -> Self:
        write_private(self._folder / "mosquitto.conf", mosquitto.configuration(self._settings))
        try:
            self._write_access()
        except DBAPIError as error:
            raise TandemError(f"cannot read the members from the database: {error.orig}") from None
        self._start()
        self._stale = False
        log.info("the broker is listening on %s:%d", self._settings.host, self._settings.port)
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()  # it stores nothing
        self._child.wait()
        self._announcement.close()
        self._store.dispose()

    def turn(self) -> None:
        time.sleep(TURN_S)
        self._check_child()
        addresses = discovery.addresses_of(self._settings.host)
        with _carrying_on("update the access rules"):
            self._write_access()
        with _carrying_on("renew the certificates"):
            if self._keys.renew(self._authority, addresses):
                log.info("renewed the certificates")
                self._stale = True
        if self._stale:
            # Mosquitto also drops each client whose password has gone.
            self._child.send_signal(signal.SIGHUP)
            self._stale = False
        with _carrying_on("announce the edge by mDNS"):
            self._announce([each for each in addresses if not discovery.is_loopback(each)])

    def _write_access(self) -> None:
        present, groups = members(self._store), read_groups(self._store)
        if (present, groups) != self._written:
            write_private(self._folder / "passwords", mosquitto.passwords(self._services, present))
            self._stale = True
            write_private(self._folder / "rules", mosquitto.rules(self._services, present, groups))
            self._written = present, groups

    def _announce(self, addresses: list[str]) -> None:
        if addresses == self._announced:
            return
        self._announcement.close()
        self._announced = []
        if addresses:
            site = fingerprint(self._authority.public_pem)
            self._announcement.enter_context(
                discovery.announcing(site, addresses, self._settings.port)
            )
            self._announced = addresses

    def _start(self) -> None:
        program = shutil.which(
            "mosquitto", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
        )
        if program is None:
            raise TandemError("mosquitto is not installed")
        host, port = self._settings.host, self._settings.port
        try:  # or another program on the port would pass for the child
            socket.create_server((host, port)).close()
        except OSError as error:
            raise TandemError(
                f"the broker cannot listen on {host}:{port}: {error.strerror}"
            ) from None
        command = [program, "-c", "mosquitto.conf"]
        self._child = subprocess.Popen(
            command, cwd=self._folder, stderr=subprocess.PIPE, errors="replace"
        )
        self._relay = threading.Thread(target=self._relay_log, name="mosquitto", daemon=True)
        self._relay.start()
        while True:
            self._check_child()
            with suppress(ConnectionError), socket.create_connection(self._local_address):
                return
            time.sleep(0.02)

    def _check_child(self) -> None:
        if (status := self._child.poll()) is not None:
            self._relay.join()
            raise TandemError(f"mosquitto stopped with status {status}")

    def _relay_log(self) -> None:
        """Through the log's budget, since any stranger can make Mosquitto write a line."""
        assert self._child.stderr
        with self._child.stderr as lines:
            for line in lines:
                log.warning("mosquitto: %s", line.rstrip())


@contextmanager
def _carrying_on(task: str) -> Iterator[None]:
    """A full disk or an absent database must not take the broker down. The next turn retries."""
    try:
        yield
    except (OSError, DBAPIError, TandemError) as error:
        log.error("cannot %s: %s", task, error.orig if isinstance(error, DBAPIError) else error)
