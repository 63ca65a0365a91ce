import pytest

from tests.support.sites import SecureSite


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    program("mosquitto")
    with SecureSite(tmp_path_factory.mktemp("a site")).running() as running:
        yield running
