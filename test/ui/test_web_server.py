"""The page's server and its commands, over HTTP on loopback."""

import io
import json
import os
import re
import signal
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from lvq_perception.cli.main import main
from support.ros import Process, Robot
from support.waiting import wait

JSON, BYTES = {"Content-Type": "application/json"}, {"Content-Type": "application/octet-stream"}


def ask(link, path, body=None, headers=None):
    with closing(HTTPConnection("127.0.0.1", urlsplit(link).port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def link_in(process):
    return wait(lambda: re.search(r"http://\S+", process.output), explain=lambda: process.output)[0]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Robot(tmp_path_factory.mktemp("robot")) as robot:
        web = robot.start("web", port=0, always_secret=True)
        robot.start_recognizer(input="features")
        link_in(web)
        (file,) = robot.folder.glob("ros_home/*/*.secret")
        secret = file.read_text()
        cookie = ask(link_in(web), f"/?secret={secret}").headers["Set-Cookie"]
        yield robot, web, secret, {"Cookie": cookie.partition(";")[0]}


def test_nothing_is_served_without_the_secret_which_a_command_hands_over(
    served, capsys, monkeypatch
):
    robot, web, secret, cookie = served
    link = link_in(web)
    for path in ("/", "/?secret=wrong", "/static/main.js", "/api/frame", "/api/lookup/inbox"):
        assert ask(link, path).status == 401
    assert ask(link, "/api/command", '{"command": "undo"}', JSON).status == 401
    assert ask(link, "/api/status", headers=cookie).status == 200
    assert ask(link, f"/?secret={secret}", headers={"Long": "x" * 9000}).status == 400

    monkeypatch.setenv("ROS_HOME", str(robot.folder / "ros_home"))
    assert main(["web", "--link", "--namespace", robot.namespace]) == 0
    printed = capsys.readouterr().out
    assert f"{link}?secret={secret}\n" in printed and printed.count("\n") > 20  # The QR code.
    logs = [file.read_text() for file in robot.folder.rglob("*.log")]
    assert not any(secret in log for log in logs) and not robot.receipts


def test_other_sites_cannot_act_even_with_the_owner_s_cookie(served):
    robot, web, _, cookie = served
    link, undo = link_in(web), '{"command": "undo"}'
    for foreign in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
        assert ask(link, "/api/command", undo, JSON | cookie | foreign).status == 403
    assert ask(link, "/api/command", undo, {"Content-Type": "text/plain"} | cookie).status == 415
    assert not robot.receipts


def test_bad_and_oversized_requests_are_refused_with_their_cause(served):
    _, web, _, cookie = served
    bomb = io.BytesIO()
    Image.new("1", (12_000, 12_000)).save(bomb, "PNG")
    huge = {"Content-Length": str(2**31)}
    for path, body, headers, status, cause in [
        ("photo", b"", BYTES | huge, 413, "64 MB"),
        ("teach", iter([bytes(2**20)] * 2), JSON, 413, "2 MB"),
        ("photo", bomb.getvalue(), BYTES, 400, "50,000,000"),
        ("photo", b"\xff\xd8\xff", BYTES, 400, "cut off"),
        ("teach", "[" * 100_000, JSON, 400, "no JSON object"),
        ("teach", '{"label": "x"}', JSON, 400, "Tap an object"),
        ("teach", '{"label": "\\ud800", "approach": 1}', JSON, 400, "control character"),
        ("command", '{"command": "merge", "profile": "/none"}', JSON, 400, "must be one of"),
        ("lookup/inbox?limit=nan", None, {}, 400, "no number"),
    ]:
        response = ask(link_in(web), f"/api/{path}", body, headers | cookie)
        assert response.status == status and cause in json.loads(response.text)["error"]
    assert "Traceback" not in web.output


def test_the_inbox_is_reviewed_by_commands_with_the_robot_running_and_stopped(served, capsys):
    robot, *_ = served

    def lvq(*args):
        assert main(["inbox", *map(str, args), "--profile", str(robot.profile)]) == 0
        return capsys.readouterr().out

    def waiting():
        groups = json.loads(lvq("list", "--json"))["groups"]
        return sorted(find["approach"] for group in groups for find in group["finds"])

    first, second = (robot.show([vector] * 2)[-1]["approach"] for vector in np.eye(2))
    wait(lambda: waiting() == [first, second])
    assert lvq("answer", "rake", first) == "Taught “rake” from 1 find.\n"
    robot.processes[1].stop()
    assert lvq("answer", "hose", second) == "Taught “hose” from 1 find.\n"
    assert waiting() == [] and "0 suspect lessons" in lvq("suspects")


def test_a_port_in_use_is_one_line(served):
    port = urlsplit(link_in(served[1])).port
    robot = served[0]
    second = robot.start("web", port=port)
    assert second.wait(60) == 2 and "cannot listen on 127.0.0.1" in second.output


@pytest.mark.parametrize("command", [["web"], ["demo", "--web", "--backbone", "rg"]])
def test_a_command_prints_a_link_that_works_and_ends_quietly(tmp_path, command):
    lvq = [sys.executable, "-m", "lvq_perception", *command, "--port", "0"]
    process = Process(lvq, tmp_path / "log", {"ROS_HOME": os.fspath(tmp_path)})
    try:
        link = link_in(process)
        assert "Garden robot" in ask(link, "/").text
        if "demo" in command:
            wait(lambda: json.loads(ask(link, "/api/frame").text).get("objects"))
        process.stop(signal.SIGINT)
    finally:
        process.terminate()
        process.wait()
