"""Who may connect to the broker, and who has been invited to. Only hashes of secrets are kept."""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Double, Engine, String, delete, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from common.errors import TandemError
from common.joining import Role
from common.topics import MAX_CAMERAS
from edge.store.accounts import digest_of
from edge.store.schema import Base

INVITATION_S = 3600  # a Pi installs its packages before it uses the code
MAX_OF_A_ROLE = MAX_CAMERAS


class MemberRow(Base):
    __tablename__ = "members"

    role: Mapped[Role] = mapped_column(String(16), primary_key=True)
    name: Mapped[str] = mapped_column(String(64), primary_key=True)
    password_hash: Mapped[str] = mapped_column(String(256))
    joined_s: Mapped[float] = mapped_column(Double)


class InvitationRow(Base):
    __tablename__ = "invitations"

    role: Mapped[Role] = mapped_column(String(16), primary_key=True)
    name: Mapped[str] = mapped_column(String(64), primary_key=True)
    digest: Mapped[str] = mapped_column(String(64), unique=True)
    created_s: Mapped[float] = mapped_column(Double)


@dataclass(frozen=True)
class Member:
    role: Role
    name: str
    password_hash: str
    joined_s: float


def members(store: Engine) -> list[Member]:
    with Session(store) as session:
        rows = session.scalars(select(MemberRow).order_by(MemberRow.role, MemberRow.name))
        return [Member(row.role, row.name, row.password_hash, row.joined_s) for row in rows]


def remove_member(store: Engine, role: Role, name: str) -> bool:
    """Withdraws its unused code too. Returns whether there was either."""
    with store.begin() as connection:
        doomed = [
            delete(rows).filter_by(role=role, name=name) for rows in (MemberRow, InvitationRow)
        ]
        return sum(connection.execute(each).rowcount for each in doomed) > 0


def add_invitation(store: Engine, role: Role, name: str, secret: str) -> None:
    with Session(store) as session, session.begin():
        session.execute(delete(InvitationRow).where(_age_s() > INVITATION_S))
        joined, invited = (
            session.scalars(select(rows.name).filter_by(role=role))
            for rows in (MemberRow, InvitationRow)
        )
        if len({name, *joined, *invited}) > MAX_OF_A_ROLE:
            raise TandemError(f"a site has at most {MAX_OF_A_ROLE} {role}s; remove one first")
        digest, now_s = digest_of(secret), time.time()
        session.merge(InvitationRow(role=role, name=name, digest=digest, created_s=now_s))


def redeem(store: Engine, secret: str, role: Role, password_hash: str) -> str:
    """Turn an invitation into a member, and return its name."""
    with Session(store) as session, session.begin():
        # One statement finds it and spends it, so of two that race, one wins.
        spent = session.execute(
            delete(InvitationRow)
            .where(InvitationRow.digest == digest_of(secret), _age_s() <= INVITATION_S)
            .returning(InvitationRow.role, InvitationRow.name)
        ).one_or_none()
        if spent is None:
            raise TandemError("this code has been used, replaced or has expired; make a new one")
        invited_as, name = spent
        if invited_as != role:  # raising rolls the deletion back
            raise TandemError(f"this code is for a {invited_as}, not a {role}")
        session.merge(
            MemberRow(role=role, name=name, password_hash=password_hash, joined_s=time.time())
        )
        return str(name)


def _age_s() -> ColumnElement[float]:
    """Either way, so that a clock set back does not stretch a code's life."""
    return func.abs(InvitationRow.created_s - time.time())
