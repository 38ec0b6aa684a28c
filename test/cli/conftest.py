import json

import pytest

from lvq_perception.cli.main import main


class Command:
    """Runs `lvq` in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *args):
        status = main([str(arg) for arg in args])
        output = self._capsys.readouterr()
        assert status == 0, output.err
        return output.out

    def lines(self, *args):
        return [json.loads(line) for line in self(*args, "--json").splitlines()]

    def json(self, *args):
        return json.loads(self(*args, "--json"))

    def error(self, *args):
        status = main([str(arg) for arg in args])
        output = self._capsys.readouterr()
        assert (status, output.out, output.err.count("\n")) == (2, "", 1), output
        return output.err


@pytest.fixture
def lvq(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)
