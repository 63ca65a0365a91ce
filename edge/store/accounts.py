"""Accounts, and the sessions and API tokens that act for them. Only hashes of secrets are kept."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Double, Engine, ForeignKey, String, delete, inspect, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship
from werkzeug.security import check_password_hash, generate_password_hash

from common.errors import TandemError
from edge.store.schema import Base

Kind = Literal["session", "token"]
Role = Literal["admin", "viewer"]

LONGEST_NAME = 64
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 256
SESSION_S = 30 * 86400


class AccountRow(Base):
    __tablename__ = "accounts"

    name: Mapped[str] = mapped_column(String(LONGEST_NAME), primary_key=True)
    password_hash: Mapped[str | None] = mapped_column(String(256))  # None: no password opens it
    role: Mapped[Role] = mapped_column(String(16), server_default="admin")


class CredentialRow(Base):
    __tablename__ = "credentials"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a revoked id is never given out again

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(String(64), unique=True)
    account: Mapped[str] = mapped_column(ForeignKey(AccountRow.name, ondelete="CASCADE"))
    kind: Mapped[Kind] = mapped_column(String(16))
    label: Mapped[str] = mapped_column(String(LONGEST_NAME))
    created_s: Mapped[float] = mapped_column(Double)
    owner: Mapped[AccountRow] = relationship(lazy="joined")


@dataclass(frozen=True)
class Credential:
    id: int
    account: str
    kind: Kind
    label: str
    created_s: float
    role: Role


def has_tables(store: Engine) -> bool:
    return inspect(store).has_table("members")  # made with the accounts' newest column


def roles(store: Engine) -> dict[str, Role]:
    """Each account's role, by its name."""
    with Session(store) as session:
        rows = session.scalars(select(AccountRow).order_by(AccountRow.name))
        return {row.name: row.role for row in rows}


def add_account(store: Engine, name: str, password: str | None, role: Role = "admin") -> None:
    row = AccountRow(name=_checked_name(fold(name)), role=role)
    row.password_hash = None if password is None else _hash(password)
    try:
        with Session(store) as session, session.begin():
            session.add(row)
    except IntegrityError:
        raise TandemError(f"there is already an account named {name!r}") from None


def remove_account(store: Engine, name: str) -> None:
    with Session(store) as session, session.begin():
        session.delete(_account(session, name))


def set_password(store: Engine, name: str, password: str) -> None:
    """Also signs the account out of every browser."""
    password_hash = _hash(password)
    with Session(store) as session, session.begin():
        account = _account(session, name)
        account.password_hash = password_hash
        session.execute(delete(CredentialRow).filter_by(account=account.name, kind="session"))


def password_matches(store: Engine, name: str, password: str) -> bool:
    with Session(store) as session:
        account = session.get(AccountRow, fold(name))
    if account is None or account.password_hash is None:
        generate_password_hash(password)  # takes as long as a check, so the delay betrays no name
        return False
    return check_password_hash(account.password_hash, password)


def issue(store: Engine, name: str, kind: Kind, label: str = "browser") -> str:
    """Make a credential and return its secret, which cannot be read back."""
    secret = f"tandem_{secrets.token_urlsafe(32)}"
    now_s = time.time()
    ended = (CredentialRow.kind == "session") & (CredentialRow.created_s < now_s - SESSION_S)
    row = CredentialRow(digest=digest_of(secret), kind=kind, label=_checked_name(label))
    with Session(store) as session, session.begin():
        row.account, row.created_s = _account(session, name).name, now_s
        session.execute(delete(CredentialRow).where(ended))
        session.add(row)
    return secret


def find_credential(store: Engine, kind: Kind, secret: str) -> Credential | None:
    with Session(store) as session:
        row = session.scalar(select(CredentialRow).filter_by(digest=digest_of(secret), kind=kind))
    if row is None or (kind == "session" and row.created_s < time.time() - SESSION_S):
        return None
    return _credential(row)


def tokens(store: Engine, name: str, after_id: int, limit: int) -> list[Credential]:
    query = select(CredentialRow).filter_by(account=name, kind="token")
    query = query.where(CredentialRow.id > after_id).order_by(CredentialRow.id).limit(limit)
    with Session(store) as session:
        return [_credential(row) for row in session.scalars(query)]


def revoke(store: Engine, name: str, credential_id: int) -> bool:
    """Whether the account had that credential."""
    with store.begin() as connection:
        doomed = delete(CredentialRow).filter_by(account=name, id=credential_id)
        return connection.execute(doomed).rowcount > 0


def fold(name: str) -> str:
    """Phones capitalise a name and put a space after it; it is still the same account."""
    return name.strip().casefold()


def _account(session: Session, name: str) -> AccountRow:
    if (account := session.get(AccountRow, fold(name))) is None:
        raise TandemError(f"there is no account named {name!r}")
    return account


def _credential(row: CredentialRow) -> Credential:
    return Credential(row.id, row.account, row.kind, row.label, row.created_s, row.owner.role)


def _checked_name(name: str) -> str:
    if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
        raise TandemError(f"a name is 1 to {LONGEST_NAME} printable characters")
    return name


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise TandemError(f"a password is {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
    return generate_password_hash(password)  # scrypt


def digest_of(secret: str) -> str:
    """A secret has at least 128 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
