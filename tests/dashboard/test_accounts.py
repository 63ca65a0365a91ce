import pytest
from typer.testing import CliRunner

from common.errors import TandemError
from edge.store import accounts
from tandem.commands.dashboard import app


@pytest.fixture
def account(tmp_path):
    file = tmp_path / "dashboard.toml"
    file.write_text('data_folder = "."')

    def run(command, *arguments, typed=None):
        line = ["account", command, str(file), *arguments]
        return CliRunner().invoke(app, line, input=typed, catch_exceptions=False).stdout

    return run


def test_an_accounts_life(site, account):
    account("add", "Ada", typed="first password\r\n")
    assert account("list") == "admin\tada\n"
    assert accounts.password_matches(site.store, "ada", "first password")
    session = accounts.issue(site.store, "ada", "session")
    token = account("token", "ada", "--label", "Prometheus").strip()
    assert accounts.find_credential(site.store, "session", token) is None

    account("reset", "ada", typed="second password\n")
    assert not accounts.password_matches(site.store, "ada", "first password")
    assert accounts.find_credential(site.store, "session", session) is None
    assert accounts.find_credential(site.store, "token", token).label == "Prometheus"

    account("add", "bo", "--viewer", typed="third password\n")
    account("remove", "ada")
    assert account("list") == "viewer\tbo\n"
    assert accounts.find_credential(site.store, "token", token) is None


def test_mistakes_are_named(site, account):
    accounts.add_account(site.store, "ada", None)
    for cause, command, name, typed in [
        ("already an account", "add", "ADA", "long enough password"),
        ("a password is 10", "add", "bo", ""),
        ("a name is 1", "add", " ", "long enough password"),
        ("no account named 'bo'", "token", "bo", None),
    ]:
        with pytest.raises(TandemError, match=cause):
            account(command, name, typed=typed)


def test_an_empty_database_is_named(account):
    with pytest.raises(TandemError, match="start `tandem edge` first"):
        account("list")
