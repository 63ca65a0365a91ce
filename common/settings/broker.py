"""The file of `tandem broker`."""

from ipaddress import IPv4Address
from typing import Annotated

from pydantic import AfterValidator, Field

from common.settings import ServerSettings
from common.settings.base import Port


class SiteBrokerSettings(ServerSettings):
    host: Annotated[str, AfterValidator(lambda text: str(IPv4Address(text)))] = Field(
        "0.0.0.0", description="The IPv4 address to listen on."
    )
    port: Port = Field(8884, description="The port to listen on, with TLS.")
