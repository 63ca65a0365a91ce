"""The caller's own session, password and API tokens."""

from typing import Annotated

from pydantic import Field
from werkzeug.exceptions import Forbidden, NotFound, Unauthorized

from dashboard.feature import Feature, Page
from dashboard.paging import DEFAULT_LIMIT, Cursor, Limit, Paged, RowId, paged
from dashboard.routes import Model
from dashboard.site import Site
from edge.store import accounts
from edge.store.accounts import Credential

feature = Feature(pages=[Page("/account", "Account", "account/page.js", menu_order=100)])


class PasswordChange(Model):
    current: str
    new: str


class TokenRequest(Model):
    label: Annotated[str, Field(max_length=accounts.LONGEST_NAME)]
    """What the token is for."""


class NewToken(Model):
    secret: str
    """Shown this once."""


@feature.route("GET", "/api/session")
def get_session(caller: Credential) -> Credential:
    """The session or token that made this request."""
    return caller


@feature.route("DELETE", "/api/session")
def sign_out(site: Site, caller: Credential) -> None:
    """End the session or token that made this request."""
    accounts.revoke(site.store, caller.account, caller.id)


@feature.route("PUT", "/api/password")
def change_password(site: Site, caller: Credential, body: PasswordChange) -> None:
    """Change the account's password, which signs it out of every browser."""
    try:
        site.gate.check_password(caller.account, body.current)
    except Unauthorized:
        raise Forbidden("The current password is wrong.") from None
    accounts.set_password(site.store, caller.account, body.new)


@feature.route("GET", "/api/tokens")
def list_tokens(
    site: Site, caller: Credential, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT
) -> Paged[Credential]:
    """The account's API tokens, oldest first."""
    found = accounts.tokens(site.store, caller.account, cursor or 0, limit + 1)
    return paged(found, limit, lambda token: token.id)


@feature.route("POST", "/api/tokens")
def make_token(site: Site, caller: Credential, body: TokenRequest) -> NewToken:
    """Make an API token. Only a signed-in browser may, so a leaked token cannot multiply."""
    if caller.kind != "session":
        raise Forbidden("a token cannot make tokens")
    return NewToken(secret=accounts.issue(site.store, caller.account, "token", body.label))


@feature.route("DELETE", "/api/tokens/<token_id>")
def revoke_token(site: Site, caller: Credential, token_id: RowId) -> None:
    """Revoke one of the account's API tokens."""
    if not accounts.revoke(site.store, caller.account, token_id):
        raise NotFound(f"there is no token {token_id}")
