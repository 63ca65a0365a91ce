"""The edge's `[home_assistant]` section."""

from pydantic import Field

from common.settings.base import BrokerSettings, Host


class HomeAssistantSettings(BrokerSettings):
    host: Host = Field(description="The host name or IP address of Home Assistant's broker.")
    snapshots: bool = Field(False, description="Whether to send each event's snapshot there.")
    discovery_prefix: str = Field(
        "homeassistant",
        pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$",
        max_length=64,
        description="As set in Home Assistant's MQTT options.",
    )
    site: str = Field(
        "tandem",
        pattern=r"^[A-Za-z0-9_-]+$",
        max_length=32,
        description="Names this edge in topics and ids. Edges that share a broker need one each.",
    )
