"""The secret, the links and the guard, without a server."""

import socket
import stat

import pytest

from lvq_perception.settings import Web
from lvq_perception.ui.web.access import Guard, links, secret_for


@pytest.fixture(autouse=True)
def ros_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_secret(host, tmp_path):
    assert secret_for(Web(host), "/") == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "mower", "localhost.example", "0"])
def test_any_other_address_needs_one_that_only_its_user_can_read(host, tmp_path):
    secret = secret_for(Web(host), "/")
    (file,) = tmp_path.glob("*/*")
    assert len(secret) >= 32 and secret == secret_for(Web(host), "/") != secret_for(Web(host), "/b")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]


@pytest.mark.parametrize(
    "spoil", [lambda file: file.chmod(0o644), lambda file: file.write_text("")]
)
def test_a_secret_that_others_could_read_or_that_is_cut_off_is_replaced(tmp_path, spoil):
    old = secret_for(Web("0.0.0.0"), "/")
    spoil(next(tmp_path.glob("*/*")))
    assert secret_for(Web("0.0.0.0"), "/") not in (old, "")


def test_a_link_names_an_address_that_a_phone_can_use():
    assert links(Web("::1", 80), "abc") == ["http://[::1]:80/?secret=abc"]
    assert not any("0.0.0.0" in link for link in links(Web("0.0.0.0")))


@pytest.mark.parametrize(
    ("headers", "on_loopback", "with_secret"),
    [
        ({"Host": "127.0.0.1:80", "Origin": "http://127.0.0.1:80"}, False, False),
        ({"Host": "[::1]:80"}, False, False),
        ({"Host": "192.0.2.7:80"}, True, False),
        ({"Host": f"{socket.gethostname().partition('.')[0]}.local"}, True, False),
        ({"Host": "other.example"}, True, True),
        ({"Host": "127.0.0.1.other.example"}, True, True),
        ({"Host": "[oops"}, True, True),
        ({}, True, True),
        ({"Host": "localhost:80", "Origin": "http://localhost:81"}, True, True),
        ({"Host": "localhost", "Origin": "null"}, True, True),
        ({"Host": "localhost", "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 1, 1),
        ({"Host": "localhost", "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 0, 0),
    ],
)
def test_other_sites_and_names_are_foreign(headers, on_loopback, with_secret):
    assert Guard("127.0.0.1").is_foreign(headers) == on_loopback
    assert Guard("0.0.0.0", "secret").is_foreign(headers) == with_secret
