"""What every section of a settings file is made of."""

import re
import ssl
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from common.errors import TandemError
from common.pinning import fingerprint, trusting
from common.validation import explain

MAX_LOGIN_BYTES = 16 * 1024


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path.cwd()
    return folder / path.expanduser()


def _host_name(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w.:%]*", host):
        raise ValueError("give only a host name or an IP address, with no scheme or port")
    host.encode("idna")  # what the resolver will do; its UnicodeError is a ValueError
    return host


def _certificate(pem: str) -> str:
    try:
        trusting(pem), fingerprint(pem)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValueError("this is not the text of a PEM certificate") from None
    return pem


Certificate = Annotated[str, AfterValidator(_certificate)]
Folder = Annotated[Path, AfterValidator(_beside_the_file)]
Host = Annotated[str, AfterValidator(_host_name)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Login(Section):
    """All that it takes to use a site's broker, as `tandem join` writes it in a JSON file."""

    host: Host
    port: Port
    username: str
    password: str = Field(repr=False)
    authority: Certificate

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            with file.open("rb") as stream:
                return cls.model_validate_json(stream.read(MAX_LOGIN_BYTES).removeprefix(BOM_UTF8))
        except OSError as error:
            raise TandemError(f"cannot read the login {file}: {error.strerror}") from None
        except ValidationError as error:
            raise TandemError(f"{file} is not a login: {explain(error)}") from None


class BrokerSettings(Section):
    login: Folder | None = Field(
        None, description="A file from `tandem join`, which fills in the keys left unset here."
    )
    host: Host = Field("127.0.0.1", description="The MQTT broker's host name or IP address.")
    port: Port = Field(1883, description="The broker's port.")
    username: str | None = Field(None, description="The account on the broker, if it needs one.")
    password: SecretStr = Field(SecretStr(""), description="That account's password.")
    authority: Certificate | None = Field(
        None, repr=False, description="A site's own authority, as PEM text, to pin for TLS."
    )
    tls: bool = Field(
        False, description="With no `authority`: use TLS, checked as a browser checks a website."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_login(cls, given: object, info: ValidationInfo) -> object:
        if isinstance(given, dict) and isinstance(file := given.get("login"), str | Path):
            return Login.read(_beside_the_file(Path(file), info)).model_dump() | given
        return given

    @model_validator(mode="after")
    def _password_has_an_account(self) -> Self:
        if self.password.get_secret_value() and not self.username:
            raise ValueError("a password needs a username")
        return self

    @property
    def member(self) -> str | None:
        """The name that a joined login is confined to. Its user name is ROLE-NAME."""
        _, dash, name = (self.username or "").partition("-")
        return unquote(name) if self.login and dash else None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"
