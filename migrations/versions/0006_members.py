"""The broker's members, their invitations, and accounts that may only look."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("role", sa.String(16), primary_key=True),
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("password_hash", sa.String(256), nullable=False),
        sa.Column("joined_s", sa.Double, nullable=False),
    )
    op.create_table(
        "invitations",
        sa.Column("role", sa.String(16), primary_key=True),
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False, unique=True),
        sa.Column("created_s", sa.Double, nullable=False),
    )
    op.add_column(
        "accounts", sa.Column("role", sa.String(16), nullable=False, server_default="admin")
    )
