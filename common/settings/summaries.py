"""The edge's `[summaries]` section."""

from common.settings.base import Section


class SummarySettings(Section):
    pass
