"""Chromium, and a running dashboard to point it at."""

import socket
from contextlib import contextmanager

import websocket
from playwright.sync_api import expect, sync_playwright

from common.settings import DashboardSettings
from dashboard.signin import sign_in_path
from tests.support.brokers import HOST, free_port, wait_until
from tests.support.systems import daemon_process

PATIENCE_MS = 40_000
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}


@contextmanager
def chromium(program):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@contextmanager
def open_page(browser, address, **options):
    """A page in a fresh profile. A script's error or a breach of the security policy fails it."""
    faults = []

    def note_breach(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    with browser.new_context(**{"viewport": DESKTOP, **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_breach)
        page.goto(address)
        yield page
        assert not faults


class Dashboard:
    """`tandem dashboard` on a free port. It starts once the edge has made the store's tables."""

    def __init__(self, broker, data_folder):
        self.settings = DashboardSettings(broker=broker, data_folder=data_folder, port=free_port())
        self.address = f"http://{HOST}:{self.settings.port}"
        self.link = self.address + sign_in_path(self.settings)

    @contextmanager
    def running(self):
        file = self.settings.data_folder / f"dashboard-{self.settings.port}.toml"
        table = self.settings.model_dump(mode="json", exclude={"broker": {"password"}})
        with daemon_process("dashboard", file, table) as self.process:
            try:
                wait_until(self._is_listening, 120)
                yield self
            finally:
                self.process.terminate()  # killing gunicorn would leave its worker behind
                self.process.wait()

    def raw_socket(self, token):
        """A Socket.IO connection that acknowledges nothing and answers no ping."""
        address = f"ws://{HOST}:{self.settings.port}/socket.io/?EIO=4&transport=websocket"
        header = {"Authorization": f"Bearer {token}"}
        connection = websocket.create_connection(address, header=header, timeout=PATIENCE_MS / 1000)
        connection.recv()
        connection.send("40")
        connection.recv()
        return connection

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.settings.port)) == 0
