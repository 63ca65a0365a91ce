"""Runs the dashboard under gunicorn, with the one worker that Socket.IO allows."""

import logging
import os
import socket
import time
from pathlib import Path

from flask import Flask
from gunicorn.app.base import BaseApplication

from common.discovery import is_loopback
from common.errors import TandemError
from common.interpreter import tune_for_latency
from common.logs import LogBudget
from common.settings import DashboardSettings
from common.watchdog import FEEDING_GAP_S, Watchdog
from dashboard.app import create_app
from dashboard.feature import find_features
from dashboard.site import Site
from dashboard.sockets import MAX_SOCKETS
from dashboard.tls import server_context
from edge.store.accounts import has_tables
from edge.store.database import open_store
from edge.trust.keys import Keys

log = logging.getLogger(__name__)

REQUEST_THREADS = 16
NICENESS = 5  # answers to cameras go before pages


def serve(settings: DashboardSettings) -> None:
    certificate = _certificate(settings)
    _wait_for_tables(settings)
    os.nice(NICENESS)
    _Server(settings, _listen(settings), certificate).run()


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(
        self, settings: DashboardSettings, listener: socket.socket, certificate: Path | None
    ) -> None:
        self._settings = settings
        self._watchdog = Watchdog()  # before gunicorn, which would report ready too soon
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": 1,
            "worker_class": "gthread",
            "threads": MAX_SOCKETS + REQUEST_THREADS,
            "graceful_timeout": 1,  # open sockets never finish by themselves
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        if certificate:
            self._options["certfile"] = str(certificate)
            self._options["ssl_context"] = lambda _, __: server_context(certificate)
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in the worker, so its threads start after the fork."""
        # gunicorn logs each handshake that a browser gives up over the certificate.
        logging.getLogger("gunicorn.error").addFilter(LogBudget())
        site = Site(self._settings)
        app = create_app(site, find_features())
        site.every(FEEDING_GAP_S, self._watchdog.feed)
        site.start()
        tune_for_latency()
        return app


def _certificate(settings: DashboardSettings) -> Path | None:
    """None means plain HTTP, which never leaves the machine."""
    file = Keys(settings.data_folder).server("dashboard")
    if file.exists():
        return file
    if not is_loopback(settings.host):
        raise TandemError(
            f"the dashboard serves {settings.host} only over HTTPS, and {file} is missing; "
            "run `tandem site setup`"
        )
    return None


def _listen(settings: DashboardSettings) -> socket.socket:
    """Bind here, because gunicorn meets a port in use with five seconds of retries."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    address = f"{settings.host}:{settings.port}"
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise TandemError(f"the dashboard cannot listen on {address}: {error.strerror}") from None
    log.info("the dashboard is listening on %s", address)
    return listener


def _wait_for_tables(settings: DashboardSettings) -> None:
    store = open_store(settings)
    if not has_tables(store):
        log.info("waiting for the edge to set up the database")
        while not has_tables(store):
            time.sleep(0.1)
    store.dispose()  # no connection may cross the fork
