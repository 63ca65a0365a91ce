from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.sources.urls import parse_url
from common.errors import TandemError


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("RTSP://admin:secret@cam:554/Channels/101", "rtsp://cam:554/Channels/101"),
        ("rtsp://admin:se/cr#et@[::1]:554/live", "rtsp://[::1]:554/live"),
        ("http://cam/video.cgi?user=a@b.org&pwd=secret", "http://cam/video.cgi..."),
        ("rtsp://cam/user=admin&password=secret&channel=1.sdp", "rtsp://cam..."),
        ("rtsp://cam/live/pwd_secret", "rtsp://cam/live..."),
        ("rtsps://cam:7441/aB3dE5fG7hJ9kL1m?enableSrtp", "rtsps://cam:7441..."),
    ],
)
def test_names_hold_no_secret(address, name):
    assert parse_url(address).name == name


def test_a_percent_sign_is_read_both_ways_only_if_that_matters():
    assert parse_url("rtsp://a:p%40@cam/").readings == (
        "rtsp://a:p%40@cam/",
        "rtsp://a:p%2540@cam/",
    )
    assert parse_url("rtsp://a:100%@cam/").readings == ("rtsp://a:100%25@cam/",)
    assert parse_url("rtsp://cam/").readings == ("rtsp://cam/",)


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("ftp://admin:secret@cam/", "ftp:// is not one of"),
        ("admin:secret@rtsp://cam/", "is not one of"),
        ("rtsp://admin:secret", "needs a host"),
        ("rtsp://admin:secret@/live", "needs a host"),
        ("rtsp://admin:p@secret/1@cam/live", "where the password ends"),
    ],
)
def test_refusals_hold_no_secret(address, reason):
    with pytest.raises(TandemError, match=reason) as refusal:
        parse_url(address)
    assert "secret" not in str(refusal.value)


@given(st.text("@%:/?#[] &+é4a", min_size=1))
def test_any_password_reaches_the_camera_or_is_refused_but_never_shown(password):
    try:
        url = parse_url(f"rtsp://admin:{password}@cam:554/live")
    except TandemError:
        assert set(password) & set("/?#")
        return
    assert url.name == "rtsp://cam:554/live"
    assert {urlsplit(reading).hostname for reading in url.readings} == {"cam"}
    assert password in [unquote(urlsplit(reading).password) for reading in url.readings]
