"""The edge's `[home_assistant]` section."""

from common.settings.base import Section


class HomeAssistantSettings(Section):
    pass
