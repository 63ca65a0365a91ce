"""The edge's `[summaries]` section."""

from pydantic import Field

from common.settings.base import Section


class SummarySettings(Section):
    budget_gb: float = Field(
        10,
        ge=0,
        le=10**6,
        description="The most room for summaries and their pictures. With 0, none are made.",
    )
    hourly_length_s: float = Field(
        60, ge=10, le=600, description="The longest that the summary of an hour may play."
    )

    @property
    def budget_bytes(self) -> int:
        return round(self.budget_gb * 10**9)
