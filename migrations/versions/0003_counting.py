"""Layouts, counts, events, changes and preferences."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _create_what_is_chosen()
    _create_counts()
    _create_events()
    _create_pictures()


def _create_what_is_chosen() -> None:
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
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("count_only", sa.Boolean, nullable=False),
        sa.Column("confirmed_shift", sa.String(32)),
    )
    op.create_table(
        "shapes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("camera", sa.String(64), nullable=False),
        sa.Column("kind", sa.String(8), nullable=False),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("turns", sa.JSON, nullable=False),
        sa.UniqueConstraint("camera", "kind", "name"),
    )


def _create_counts() -> None:
    op.create_table(
        "boots",
        sa.Column("camera", sa.String(64), primary_key=True),
        sa.Column("boot", sa.String(64), primary_key=True),
        sa.Column("offset_s", sa.Double, nullable=False),
    )
    op.create_table(
        "minutes",
        sa.Column("camera", sa.String(64), primary_key=True),
        sa.Column("start_s", sa.BigInteger, primary_key=True),
        sa.Column("seen_s", sa.Double, nullable=False),
        sa.Column("cause", sa.Text),
        sa.Column("ended", sa.Boolean, nullable=False),
        sa.Column("mark", sa.String(8), nullable=False),
        sa.Column("first_version", sa.BigInteger, nullable=False),
        sa.Column("last_version", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tallies",
        sa.Column("shape_id", sa.Integer, sa.ForeignKey("shapes.id"), primary_key=True),
        sa.Column("span_s", sa.Integer, primary_key=True),
        sa.Column("start_s", sa.BigInteger, primary_key=True),
        sa.Column("class_name", sa.String(32), primary_key=True),
        *(
            sa.Column(name, sa.Integer, nullable=False)
            for name in ("forward", "backward", "visits")
        ),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("dwell_s", "occupied_s")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("good", "degraded")),
        sqlite_with_rowid=False,
    )


def _create_events() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("camera", sa.String(64), nullable=False),
        sa.Column("session", sa.String(64), nullable=False),
        sa.Column("through", sa.BigInteger, nullable=False),
        sa.Column("latest_s", sa.Double, nullable=False),
        sa.UniqueConstraint("camera", "session"),
    )
    unended = sa.text("end_s IS NULL")
    op.create_table(
        "events",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("camera", sa.String(64), nullable=False),
        sa.Column("class_name", sa.String(32), nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("start_s", sa.Double, nullable=False),
        sa.Column("end_s", sa.Double),
        sa.Column("lost", sa.Boolean, nullable=False),
        sa.Column("placed", sa.Boolean, nullable=False),
        sa.UniqueConstraint("run_id", "number"),
        sa.Index("ix_events_time", "start_s", "id"),
        sa.Index("ix_events_camera", "camera", "start_s", "id"),
        sa.Index("ix_events_class", "class_name", "start_s", "id"),
        sa.Index("ix_events_camera_class", "camera", "class_name", "start_s", "id"),
        sa.Index(
            "ix_events_open", "camera", "end_s", sqlite_where=unended, postgresql_where=unended
        ),
    )
    op.create_table(
        "passages",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("event_id", SERIAL, sa.ForeignKey("events.id"), nullable=False, index=True),
        sa.Column("shape_id", sa.Integer, sa.ForeignKey("shapes.id"), nullable=False),
        sa.Column("start_s", sa.Double, nullable=False),
        sa.Column("class_name", sa.String(32), nullable=False),
        sa.Column("at_s", sa.Double, nullable=False),
        sa.Column("direction", sa.String(8)),
        sa.Column("dwell_s", sa.Double),
        sa.Index("ix_passages_shape", "shape_id", "start_s", "event_id"),
        sa.Index("ix_passages_class", "shape_id", "class_name", "start_s", "event_id", "direction"),
        sa.Index("ix_passages_way", "shape_id", "direction", "start_s", "event_id", "class_name"),
    )


def _create_pictures() -> None:
    op.create_table(
        "snapshots",
        sa.Column("event_id", SERIAL, sa.ForeignKey("events.id"), primary_key=True),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("earliest_s", sa.Double, nullable=False),
        sa.Column("latest_s", sa.Double, nullable=False, index=True),
        sa.Column("box", sa.JSON, nullable=False),
    )
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("from_s", sa.Double, nullable=False),
        sa.Column("until_s", sa.Double, nullable=False),
        sa.Column("ordered_s", sa.Double, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
    )
