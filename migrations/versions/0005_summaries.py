"""Groups of cameras, the pictures that they keep, and the summaries made of those."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "camera_groups",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("definition", sa.JSON, nullable=False),
    )
    op.create_table(
        "moments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("camera", sa.String(64), nullable=False),
        sa.Column("time_s", sa.Double, nullable=False, index=True),
        sa.Column("change", sa.Double, nullable=False),
        sa.Column("size_bytes", sa.Integer, nullable=False),
        sa.Column("in_hourly", sa.Boolean, nullable=False),
        sa.Index("ix_moments_camera", "camera", "time_s"),
        sa.Index("ix_moments_in_hourly", "in_hourly", "time_s"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "summaries",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("token", sa.String(32), nullable=False, unique=True),
        sa.Column("group_name", sa.String(64)),
        sa.Column("cameras", sa.JSON, nullable=False),
        sa.Column("from_s", sa.Double, nullable=False),
        sa.Column("until_s", sa.Double, nullable=False),
        sa.Column("longest_s", sa.Double, nullable=False),
        sa.Column("hourly", sa.Boolean, nullable=False),
        sa.Column("state", sa.String(16), nullable=False, index=True),
        sa.Column("problem", sa.String(256)),
        sa.Column("first_s", sa.Double, nullable=False, index=True),
        sa.Column("last_s", sa.Double, nullable=False, index=True),
        sa.Column("length_s", sa.Double, nullable=False),
        sa.Column("size_bytes", sa.Integer, nullable=False),
        sa.Column("cards", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
