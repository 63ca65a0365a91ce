"""The edge's `[learning]` section."""

from pydantic import Field

from common.settings.base import Folder, Section


class LearningSettings(Section):
    policy: Folder | None = Field(
        None, description="A file from `tandem train`, in place of the shipped policy."
    )
    round_every_s: float = Field(
        600, ge=1, description="The rest before each round, and before the first."
    )
    round_limit_s: float = Field(
        120, ge=1, le=3600, description="How long a round waits for a slow camera."
    )
    footage: tuple[Folder, ...] = Field(
        (), max_length=16, description="Videos on which a new version must do no worse."
    )
    sample_clip: bool = Field(
        True, description="Whether to replay the sample clip too. It is downloaded if missing."
    )
