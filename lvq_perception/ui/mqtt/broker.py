"""The line to an MQTT broker: its address, password and TLS, and a connection that comes back."""

import logging
import queue
import ssl
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from lvq_perception.settings import Mqtt
from lvq_perception.ui.web.access import is_loopback
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)
ONLINE, OFFLINE, CONNECTED = "online", "offline", "connected"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE = _LONGEST_PAUSE = 15
"""Seconds between pings, and at most between attempts to connect."""
_FAREWELL_SECONDS = 2
_MAX_QUEUED, _MAX_PASSWORD_BYTES = 200, 4096


class Address(NamedTuple):
    """Where a broker listens."""

    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, text: str) -> "Address":
        """The text is never repeated in an error, since it may hold a password."""
        try:
            url = urlsplit(text if "://" in text else f"mqtt://{text}")
            usual_port = _PORTS[url.scheme]
            if url.hostname and url.port != 0 and not (url.path.strip("/") or url.query):
                url.hostname.encode("idna")  # Else the socket's error would end paho's thread.
                return cls(url.hostname, url.port or usual_port, url.scheme == "mqtts")
        except (ValueError, KeyError):
            pass
        raise LvqError("broker must be HOST, mqtt://HOST:PORT, or with TLS mqtts://HOST:PORT")


class Broker:
    """paho's thread keeps the connection. It only ever hands news to whoever calls `take`.

    `status_topic` says `offline` once this is gone, however it went. Nothing is subscribed to but
    `listener_topic`, on which Home Assistant says whether it is there.
    """

    def __init__(self, settings: Mqtt, name: str, status_topic: str, listener_topic: str) -> None:
        self.address = Address.parse(settings.broker)
        self._status_topic, self._listener_topic = status_topic, listener_topic
        self._news, self._trouble, self._closing = queue.SimpleQueue[str](), "", False
        self._is_up = False
        self._client = client = Client(CallbackAPIVersion.VERSION2, name)
        if settings.password_file and not settings.username:
            raise LvqError("password_file is set without username; set both")
        if settings.username:
            client.username = settings.username
        if settings.password_file:
            client.password = _password(settings.password_file)
            if not self.address.tls and not is_loopback(self.address.host):
                log.warning("the password crosses the network in the clear; mqtts:// prevents that")
        if self.address.tls:
            client.tls_set_context(_tls(settings.ca_file))
        elif settings.ca_file:
            raise LvqError("ca_file is set, but the broker has no TLS; name it as mqtts://HOST")
        client.will_set(status_topic, OFFLINE, qos=1, retain=True)
        client.max_queued_messages_set(_MAX_QUEUED)
        client.reconnect_delay_set(1, _LONGEST_PAUSE)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        client.connect_async(self.address.host, self.address.port, _KEEPALIVE)
        client.loop_start()

    @property
    def is_connected(self) -> bool:
        """As far as is known. A broken line shows within two pings. It is true only once `take`
        has the news of it, whereas paho's own flag comes before that."""
        return self._is_up

    def take(self) -> list[str]:
        """Since the last call: `connected` for the broker, `online` and `offline` for Home
        Assistant."""
        return [self._news.get() for _ in range(self._news.qsize())]

    def publish(self, topic: str, payload: str | bytes, qos: int = 0, retain: bool = False) -> None:
        """At QoS 0, a message is dropped if the line is down. At 1, it is sent once that is up."""
        self._client.publish(topic, payload, qos, retain)

    def close(self) -> None:
        """A broker sends no last will after an orderly end, so this says `offline` itself."""
        self._closing = True
        if not self.is_connected:
            self._client.disconnect()  # Its thread may be stuck in an attempt, and ends after that.
            return
        farewell = self._client.publish(self._status_topic, OFFLINE, qos=1, retain=True)
        with suppress(RuntimeError, ValueError):  # The line has just broken: the will serves.
            farewell.wait_for_publish(_FAREWELL_SECONDS)
            if farewell.is_published():
                self._client.disconnect()
                self._client.loop_stop()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._complain(f"refuses this robot ({reason}); check username and password_file")
            return
        if self._trouble:
            log.warning("the broker is connected again")
        self._trouble = ""
        client.subscribe(self._listener_topic)
        self._news.put(CONNECTED)
        self._is_up = True

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        error = sys.exc_info()[1]  # paho calls this while it handles the error, and passes none.
        if isinstance(error, ssl.SSLCertVerificationError):
            self._complain(f"has a certificate that fails ({error.verify_message}); check ca_file")
        else:
            self._complain(f"cannot be reached ({error})")

    def _on_disconnect(self, *_: Any) -> None:
        self._is_up = False
        if not self._closing and not self._trouble:
            self._complain("has closed the line; check its port, and that device_id is unique")

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if not message.retain and message.payload in (ONLINE.encode(), OFFLINE.encode()):
            self._news.put(message.payload.decode())

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            host, port, _ = self.address
            log.warning("the broker %s:%d %s. Trying again", host, port, trouble)
        self._trouble = trouble


def _password(file: str) -> str:
    """The path is left out of errors, since the password itself may have been given for it."""
    try:
        with Path(file).expanduser().open("rb") as opened:
            content = opened.read(_MAX_PASSWORD_BYTES + 1)
        password = content.decode("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise LvqError(f"cannot read password_file ({error.strerror}); name a file") from None
    except (UnicodeError, RuntimeError):
        password = ""
    if not password or "\n" in password or len(content) > _MAX_PASSWORD_BYTES:
        raise LvqError("password_file must hold the password alone, as one line of UTF-8")
    return password


def _tls(ca_file: str) -> ssl.SSLContext:
    """It checks the broker's certificate and its name. No setting switches that off."""
    try:
        return ssl.create_default_context(cafile=Path(ca_file).expanduser() if ca_file else None)
    except OSError as error:
        raise LvqError(f"cannot use ca_file {ca_file} ({error}); name a PEM file") from None
