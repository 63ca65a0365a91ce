"""What every section of a settings file is made of."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationInfo


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path.cwd()
    return folder / path.expanduser()


def _host_name(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w.:%]*", host):
        raise ValueError("give only a host name or an IP address, with no scheme or port")
    host.encode("idna")  # what the resolver will do; its UnicodeError is a ValueError
    return host


Folder = Annotated[Path, AfterValidator(_beside_the_file)]
Host = Annotated[str, AfterValidator(_host_name)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class BrokerSettings(Section):
    host: Host = Field("127.0.0.1", description="The MQTT broker's host name or IP address.")
    port: Port = Field(1883, description="The broker's port.")
    username: str | None = Field(None, description="The account on the broker, if it needs one.")
    password: SecretStr = Field(SecretStr(""), description="That account's password.")

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"
