import json
import shlex
import sys

import pytest

import epsilon_lab
from epsilon_lab.engine.cli.main import main
from support.visits import visits


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EPSILON_LAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def model():
    return epsilon_lab.train(visits(), "outcome", epsilon=5)


@pytest.fixture
def run(monkeypatch, capsys):
    """A command in this process. It gives what was printed: with --json the object, and on failure the error."""

    def command(line, status=0):
        monkeypatch.setattr(sys, "argv", ["epsilon-lab", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, error = capsys.readouterr()
        assert ended.value.code == status, error
        return error if status else json.loads(out) if "--json" in line else out

    return command
