"""Who may use the page: the secret, the link that hands it over, and the guard of each request."""

import hmac
import ipaddress
import json
import logging
import os
import secrets
import socket
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from lvq_perception.settings import Web
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)
_SECRET_BYTES, _SECRET_LENGTH = 24, 32
_EVERYWHERE = "0.0.0.0", "::"


def is_loopback(host: str) -> bool:
    """Whether only this machine can be meant. No name but `localhost` is taken on trust."""
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def secret_for(settings: Web, namespace: str) -> str:
    """The robot's secret, made if need be. Empty if the page needs none."""
    if is_loopback(settings.host) and not settings.always_secret:
        return ""
    path = _file(namespace, "secret")
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        facts, text = path.lstat(), path.read_text("ascii", "replace").strip()
        is_private = facts.st_uid == os.geteuid() and not stat.S_IMODE(facts.st_mode) & 0o077
        if is_private and len(text) >= _SECRET_LENGTH and text.isascii():
            return text
        log.warning("%s was damaged or open to other users; old links stop working", path)
        path.unlink()
    secret = secrets.token_urlsafe(_SECRET_BYTES)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(secret)
    return secret


def links(settings: Web, secret: str = "") -> list[str]:
    """The page's links. If it listens everywhere, one for each network, the likeliest first."""
    hosts = (_own_addresses() or ["127.0.0.1"]) if settings.host in _EVERYWHERE else [settings.host]
    query = f"?secret={secret}" if secret else ""
    return [f"http://{f'[{h}]' if ':' in h else h}:{settings.port}/{query}" for h in hosts]


def remember(settings: Web, namespace: str) -> None:
    """Note where the page is served, for `lvq web --link`."""
    path = _file(namespace, "json")
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(settings)))
    except OSError as error:
        log.warning("`lvq web --link` will need --host and --port: %s", error)


def remembered(namespace: str) -> dict[str, object]:
    """The settings with which the page was last served. Empty if it never was."""
    path = _file(namespace, "json")
    try:
        return dict(json.loads(path.read_text()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise LvqError(f"{path} is damaged; start the page again") from None


@dataclass(frozen=True)
class Guard:
    """Judges a request by its headers. `host` is the setting that the server listens by."""

    host: str
    secret: str = ""

    def is_foreign(self, headers: Mapping[str, str]) -> bool:
        """Whether another site has made the request, or has pointed its own name at the robot."""
        host, origin = headers.get("Host", ""), headers.get("Origin")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return True
        is_visit = headers.get("Sec-Fetch-Dest") == "document"
        if headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_visit:
            return True
        try:
            return not self._is_own(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            return True

    def admits(self, offered: str) -> bool:
        """Whether this is the secret, or none is needed."""
        given = offered.encode(errors="replace")
        return not self.secret or hmac.compare_digest(given, self.secret.encode())

    def _is_own(self, name: str) -> bool:
        """A browser keeps the secret for one name, so with a secret more names are safe."""
        if is_loopback(name) or not self.secret:
            return is_loopback(name)
        machine = socket.gethostname().lower().partition(".")[0]
        return bool(_address(name)) or name == self.host.lower() or name.split(".")[0] == machine


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _own_addresses() -> list[str]:
    """Wireless ones first, since a phone is to reach them, and then wired ones."""
    up = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    found = sorted(
        (not name.startswith("w"), not name.startswith("e"), each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET and not is_loopback(each.address)
    )
    return [address for *_, address in found]


def _file(namespace: str, suffix: str) -> Path:
    """Outside the profile, so that no backup holds the secret."""
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    robot = namespace.strip("/").replace("/", ".") or "default"
    return home / "lvq_perception_web" / f"{robot}.{suffix}"
