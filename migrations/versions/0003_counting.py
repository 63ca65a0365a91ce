"""Layouts, counts, events, changes and preferences."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "preferences",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("value", sa.JSON, nullable=False),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at_s", sa.Double, nullable=False, index=True),
        sa.Column("camera", sa.String(64)),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "layouts",
        sa.Column("camera", sa.String(64), primary_key=True),
        sa.Column("shapes", sa.JSON, nullable=False),
    )
