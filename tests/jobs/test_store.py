import io
import json
import os
import pickle
import stat
from pathlib import Path

import numpy as np
import pytest

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs import packing
from epsilon_lab.engine.jobs.store import Store
from support.small_tasks import Made

RESULT = Made(total=7, content=np.arange(3000, dtype=np.float32))


class Touches:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "home")


def test_a_result_comes_back_whole_in_another_store_object(store, step):
    store.put(step("a"), RESULT)
    found = Store(store.home).get(step("a"))
    assert (found.total, found.content.dtype) == (7, np.float32)
    np.testing.assert_array_equal(found.content, RESULT.content)
    assert store.tasks(type(step("a"))) == [step("a")]
    assert store.usage() == (1, store.path(step("a").key).stat().st_size)


def test_only_the_owner_may_open_the_folder(tmp_path):
    (tmp_path / "open").mkdir(0o777)
    for home in (tmp_path / "open", tmp_path / "new" / "home"):
        assert stat.S_IMODE(Store(home).home.stat().st_mode) == 0o700


def test_no_pickle_is_loaded_from_an_entry(store, step, tmp_path):
    proof = tmp_path / "unpickled"
    for name in "ab":
        store.put(step(name), RESULT)
    with store.path(step("a").key).open("wb") as file:
        np.savez(file, task=np.array([Touches(proof)]))
    store.path(step("b").key).write_bytes(pickle.dumps(Touches(proof)))
    assert [store.get(step(name)) for name in "ab"] == [None] * 2
    assert not proof.exists()


def test_a_newer_format_is_refused_and_kept(store, step, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(packing, "FORMAT_VERSION", packing.FORMAT_VERSION + 1)
        store.put(step("a"), RESULT)
    with pytest.raises(LabError, match="newer Epsilon Lab"):
        store.get(step("a"))
    assert step("a") in store
    assert json.loads(np.load(store.path(step("a").key))["task"].tobytes())["format"] == packing.FORMAT_VERSION + 1


def test_no_changed_bit_gives_a_wrong_result(step):
    task = step("a")
    packed, noticed = packing.pack(task, RESULT), 0
    values = packed.index(RESULT.content.tobytes())
    # Every byte of the array's header and of the archive's directory, and a sample of the rest.
    for position in {*range(values - 128, values), *range(len(packed) - 190, len(packed)), *range(0, len(packed), 97)}:
        changed = bytearray(packed)
        changed[position] ^= 1 << position % 3
        try:
            found = packing.unpack(task, io.BytesIO(changed))
        except packing.DamagedError:
            noticed += 1
        else:
            assert (found.total, found.content.tobytes()) == (7, RESULT.content.tobytes())
    assert noticed > 250


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(next(other for other in path.parent.iterdir() if other != path).read_bytes()),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 5000),
        lambda path: path.write_bytes(path.read_bytes().replace(b"(3000,)", b"(1000,)")),
    ],
)
def test_a_damaged_entry_is_dropped_with_a_notice_and_harms_no_other(store, step, damage):
    store.put(step("a"), RESULT)
    store.put(step("b"), RESULT)
    damage(store.path(step("a").key))
    assert store.get(step("a")) is None
    assert step("a") not in store
    assert "damaged" in store.notices.pop()
    assert store.get(step("b")).total == 7


def test_an_entry_that_cannot_be_opened_just_now_is_kept(store, step, monkeypatch):
    def refuse(*_):
        raise OSError(24, "Too many open files")

    store.put(step("a"), RESULT)
    with monkeypatch.context() as patch, pytest.raises(LabError, match="Too many open files"):
        patch.setattr(Path, "open", refuse)
        store.get(step("a"))
    assert store.get(step("a")).total == 7


def test_a_subject_cannot_name_a_folder_outside_the_store(store, step):
    store.put(step("a", about=".."), RESULT)
    store.put(step("b"), RESULT)
    store.delete_subjects("..")
    assert store.keys() == [step("b").key]
    assert store.get(step("b")).total == 7
