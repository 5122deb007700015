"""A full or failing disk is not bad input, and loses nothing."""

import errno
import json
import os
import sys
from pathlib import Path

import pytest

from epsilon_lab.engine.cli.main import main
from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.files import save, trying_to
from epsilon_lab.engine.ledger.book import Book


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """A folder in which files can be created, but take no bytes."""
    (folder := tmp_path / "full").mkdir()
    as_usual = Path.open

    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def open_file(path, mode="r", *arguments, **options):
        file = as_usual(path, mode, *arguments, **options)
        if path.parent == folder and "w" in mode:
            file.write = getattr(file, "buffer", file).write = refuse
        return file

    monkeypatch.setattr(Path, "open", open_file)
    return folder


@pytest.fixture
def fail(monkeypatch, capsys):
    def run(home, *words):
        monkeypatch.setenv("EPSILON_LAB_HOME", str(home))
        monkeypatch.setattr(sys, "argv", ["epsilon-lab", *map(str, words)])
        with pytest.raises(SystemExit, match=r"^1$"):
            main()
        message = capsys.readouterr().err
        assert "no space left" in message
        return message

    return run


@pytest.fixture
def release(tmp_path):
    schema = {"name": "s", "label": "y", "positive": "1", "base_rate": 0.5}
    (tmp_path / "s.json").write_text(json.dumps(schema | {"numbers": [{"name": "x", "centre": 0, "scale": 1}]}))
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{row},{row % 2}\n" for row in range(50)))
    return "release", tmp_path / "t.csv", "--schema", tmp_path / "s.json", "--epsilon", 0.5, "--out"


def test_a_release_that_was_charged_says_so(fail, release, disk, tmp_path):
    assert "charged ε = 0.5" in fail(tmp_path, *release, disk / "r.json")
    assert (len(Book(tmp_path).read().entries), list(disk.iterdir())) == (1, [])


def test_a_release_that_cannot_be_charged_is_not_made(fail, release, disk, tmp_path):
    assert "charged" not in fail(disk, *release, tmp_path / "r.json")
    assert not (Book(disk).read().entries or (tmp_path / "r.json").exists())


def test_a_report(fail, server, disk):
    small = ("--epsilon", "none", "--model", "linear", "--epochs", 1, "--train-size", 100, "--shadows", 4)
    assert "r.html" in fail(server.home, "report", "digits", *small, "--out", disk / "r.html")


def test_saving_keeps_the_old_file_until_the_new_is_whole(disk, tmp_path):
    (old := tmp_path / "r.html").write_text("signed")
    old.chmod(0o600)
    (link := tmp_path / "latest.html").symlink_to(old)
    save(link, b"signed again")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("signed again", 0o600)
    with pytest.raises(LabError, match="no space left"):
        save(old := old.rename(disk / old.name), b"lost")
    assert old.read_text() == "signed again"


@pytest.mark.parametrize("cause", ["ENOSPC", "EDQUOT", "EIO", "EFBIG", "ENOENT", "EACCES"])
def test_only_a_wrong_name_is_bad_input(cause):
    with pytest.raises(LabError) as caught, trying_to("write", Path("r.html")):
        raise OSError(getattr(errno, cause), cause)
    assert isinstance(caught.value, InputError) == (cause in ("ENOENT", "EACCES"))
