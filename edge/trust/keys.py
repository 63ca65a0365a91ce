"""The `keys` folder. Each service has a folder in it, which the others' units hide."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from common.discovery import EVERYWHERE, addresses_of
from common.errors import TandemError
from common.files import write_private
from common.settings.base import Login
from common.settings.broker import SiteBrokerSettings
from edge.trust.certificates import Authority, own_names

SERVERS = ("broker", "dashboard")  # each has a certificate
CLIENTS = ("edge", "dashboard")  # each has a login on the broker


class Keys:
    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / "keys"
        self.authority = self.folder / "authority.crt"
        self.authority_key = self.folder / "broker/authority.key"

    def server(self, service: str) -> Path:
        return self.folder / service / "server.pem"

    def login(self, service: str) -> Path:
        return self.folder / service / "login.json"

    def set_up(self, settings: SiteBrokerSettings) -> Authority:
        """Make what is missing, and keep what is there."""
        for folder in self.folder.parent, self.folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for service in {*SERVERS, *CLIENTS}:
            (self.folder / service).mkdir(mode=0o700, exist_ok=True)
        authority = self._open_authority()
        for service in CLIENTS:
            file = self.login(service)
            login = Login(
                host="127.0.0.1" if settings.host in EVERYWHERE else settings.host,
                port=settings.port,
                username=service,
                password=Login.read(file).password if file.exists() else new_password(),
                authority=authority.public_pem,
            )
            write_private(file, login.model_dump_json(indent=2))
        self.renew(authority, addresses_of(settings.host))
        return authority

    def renew(self, authority: Authority, addresses: list[str]) -> bool:
        """Replace the certificates that need it. Returns whether any did."""
        names, now = own_names(addresses), datetime.now(UTC)
        due = [each for each in SERVERS if authority.needs_renewal(self.server(each), names, now)]
        for service in due:
            write_private(self.server(service), authority.issue(service, names, now))
        return bool(due)

    def _open_authority(self) -> Authority:
        if not self.authority_key.exists():
            if self.authority.exists():
                raise TandemError(
                    f"{self.authority_key} is missing. Restore it from a backup, or delete "
                    f"{self.authority} and join every camera again"
                )
            write_private(self.authority_key, Authority.create().private_pem())
        authority = Authority.read(self.authority_key)
        write_private(self.authority, authority.public_pem)
        return authority


def new_password() -> str:
    return secrets.token_urlsafe(32)
