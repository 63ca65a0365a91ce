"""The trial's site, as its operator reaches it: commands on the edge, and HTTPS from afar."""

import json
import shlex
import subprocess
import time

from tests.install.containers import within
from tests.support.brokers import wait_until

AS_EDGE = "runuser -u tandem -- tandem"
DASHBOARD = "/etc/tandem/dashboard.toml"
PATIENCE_S = 600
MIGRATION = """
from alembic import op
revision, down_revision = {!r}, {!r}
def upgrade():
    op.execute({!r})
"""


def patiently(condition):
    """Each look starts a program, so they are a second apart."""
    return wait_until(lambda: condition() or time.sleep(1), PATIENCE_S)


class Site:
    def __init__(self, pc, pi):
        self.pc, self.pi = pc, pi
        self.edge, self.port, self.token = pc, 8443, None

    def invite(self, name, role="camera"):
        invite = f"{AS_EDGE} site invite {DASHBOARD} {shlex.quote(name)} --role {role} --code-only"
        return self.edge(f"{invite} 2>/dev/null")

    def curl(self, path, *options):
        """From the other machine's place on the network."""
        other = self.pi if self.edge is self.pc else self.pc
        trust = f"{self.edge.root}/var/lib/tandem/keys/authority.crt"
        command = ["curl", "-sS", "--fail-with-body", "--max-time", "20", "--cacert", trust]
        address = f"https://{self.edge.address}:{self.port}{path}"
        return subprocess.run(
            [*within(other.network), *command, *options, address], capture_output=True, check=False
        )

    def api(self, path):
        done = self.curl(path, "--oauth2-bearer", self.token)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def change(self, method, path, **body):
        options = "--oauth2-bearer", self.token, "-X", method, "--json", json.dumps(body)
        done = self.curl(path, *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout or "null")

    def sql(self, statement):
        code = f"import sqlite3; print(*sqlite3.connect('tandem.db').execute({statement!r}))"
        return self.edge(f"cd /var/lib/tandem; runuser -u tandem -- python3 -c {shlex.quote(code)}")

    def frames(self, name):
        """How many frames it has taken, if the dashboard shows it tracking the walker."""
        cameras = self.api("/api/cameras") or []
        status = next((each["status"] for each in cameras if each["name"] == name), None)
        return status and status["objects"] == 1 and status["frames"]

    def see_frames(self, *names):
        for name in names:
            first = patiently(lambda name=name: self.frames(name))
            patiently(lambda name=name, first=first: (self.frames(name) or 0) > first)

    def crossings(self):
        """How often the walker has been counted over the line and back."""
        [line] = self.api("/api/shapes")["items"]
        yesterday = time.strftime("%F", time.gmtime(time.time() - 86400))
        totals = self.api(f"/api/counts/totals?shape={line['id']}&first_day={yesterday}")
        return min(totals["forward"] or 0, totals["backward"] or 0)

    def add_migration(self, name, statement):
        last = self.sql("SELECT * FROM alembic_version").split("'")[1]
        file = self.edge.root / f"root/tandem/migrations/versions/{name}.py"
        file.write_text(MIGRATION.format(name, last, statement))
