"""The policy's versions, who runs which, and the rounds that made them."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "policy_versions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("created_s", sa.Double, nullable=False),
        sa.Column("inputs", sa.String(64), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("model", sa.LargeBinary, nullable=False),
        sa.Column("parent", sa.Integer),
        sa.Column("verdict", sa.String(16), nullable=False),
        sa.Column("scores", sa.JSON, nullable=False),
        sa.Column("problem", sa.String(500)),
        sa.Column("was_live", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "learning",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("live", sa.Integer, sa.ForeignKey("policy_versions.id"), nullable=False),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
    )
    op.create_table(
        "camera_versions",
        sa.Column(
            "camera",
            sa.String(64),
            sa.ForeignKey("cameras.name", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("assigned", sa.Integer, sa.ForeignKey("policy_versions.id"), nullable=False),
        sa.Column("reported", sa.Integer),
    )
    op.create_table(
        "learning_rounds",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("opened_s", sa.Double, nullable=False),
        sa.Column("duration_s", sa.Double),
        sa.Column("base", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("cameras", sa.JSON, nullable=False),
        sa.Column("rewards", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
