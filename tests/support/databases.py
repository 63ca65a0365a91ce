"""A PostgreSQL server of the tests' own, on a Unix socket in a private folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.brokers import wait_until


class Postgres:
    def __init__(self, program):
        self._initdb, self._postgres = program("initdb"), program("postgres")
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = itertools.count()

    def __enter__(self):
        # Not under pytest's folders, which only their owner may enter.
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        options = "--no-sync", "--auth=trust", "--username=tandem", "--encoding=UTF8", "--locale=C"
        assert self._spawn(self._initdb, *options, stdout=subprocess.DEVNULL).wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = "-F", "-h", "", "-k", self._folder, "-c", "log_min_messages=panic"
        self._process = self._spawn(self._postgres, *options)
        wait_until(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # its fast shutdown, which drops its clients
        self._process.wait()

    def new_database(self):
        """The address of an empty database, as a user would write it."""
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self._address("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._address(name)

    def _address(self, name):
        return f"postgresql://tandem@/{name}?host={self._folder}"

    def _spawn(self, program, *options, stdout=None):
        command = [program, "-D", self._folder / "data", *options]
        return subprocess.Popen(command, user=self._user, cwd=self._folder, stdout=stdout)

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL has stopped"
        try:
            psycopg.connect(self._address("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True
