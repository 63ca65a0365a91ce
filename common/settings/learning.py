"""The edge's `[learning]` section."""

from common.settings.base import Section


class LearningSettings(Section):
    pass
