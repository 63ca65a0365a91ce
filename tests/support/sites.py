"""An edge as the installer sets it up: Tandem's own broker and the dashboard, both over TLS."""

from contextlib import contextmanager

import requests

from common import joining
from common.joining import JoinCode
from common.settings import BrokerSettings, DashboardSettings
from common.settings.broker import SiteBrokerSettings
from edge.store.database import migrate, open_store
from edge.trust import invitations
from edge.trust.broker import Broker
from edge.trust.keys import Keys
from tests.support.brokers import HOST, free_port, wait_until
from tests.support.systems import daemon_process, turning


class SecureSite:
    def __init__(self, folder, host=HOST):
        self.settings = SiteBrokerSettings(data_folder=folder, host=host, port=free_port())
        self.store = open_store(self.settings)
        migrate(self.store)
        self.keys = Keys(folder)
        self.authority = self.keys.set_up(self.settings)
        self.file = folder / "dashboard.toml"
        self.port = free_port()
        self._table = {
            "data_folder": ".",
            "host": host,
            "port": self.port,
            "broker": {"login": "keys/dashboard/login.json"},
        }
        self.address = f"https://{HOST}:{self.port}"

    @contextmanager
    def running(self):
        with (
            turning(Broker(self.settings)),
            daemon_process("dashboard", self.file, self._table) as process,
        ):
            self.dashboard = DashboardSettings.read(self.file)
            try:
                wait_until(self._answers, 180)
                yield self
            finally:
                process.terminate()  # killing gunicorn would leave its worker behind
                process.wait()
                self.store.dispose()

    def service(self, name):
        """The broker, as the edge or the dashboard logs in to it."""
        return BrokerSettings(login=self.keys.login(name))

    def code(self, name, role="camera"):
        return JoinCode.read(invitations.invite(self.dashboard, self.store, role, name).code)

    def join(self, name, role="camera"):
        """The broker, as a new member logs in to it."""
        return BrokerSettings(**joining.join(self.code(name, role), role)[1].model_dump())

    def _answers(self):
        """Its port opens well before the application has loaded."""
        try:
            return requests.get(f"{self.address}/sign-in", verify=self.keys.authority).ok
        except requests.ConnectionError:
            return False
