"""Results as one file for another machine: gzipped JSON with no data rows and no per-record scores."""

import gzip
import hashlib
import io
import json
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from epsilon_lab.engine.aggregation.silos import SimulateSilos
from epsilon_lab.engine.aggregation.sources import SHOPPERS, ShopperSilos
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import DataCard, Describe
from epsilon_lab.engine.data.mobilenet import KERAS_WEIGHTS, Weights
from epsilon_lab.engine.earlier import may_be_imported
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.imported import IMPORTED, imported_key
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.packing import Header, pack, pack_json
from epsilon_lab.engine.jobs.task import UNFIT, Task
from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.records import Record, as_in_key, objects_in, records_in
from epsilon_lab.engine.studies.experiments import ExperimentStudy
from epsilon_lab.engine.tables.stored import upload_named_in
from epsilon_lab.engine.tables.uploads import Upload, UploadReceipt
from epsilon_lab.engine.training.experiment import Experiment

FORMAT, VERSION = "epsilon-lab results", 2
MOST_BYTES = 200_000_000  # Unpacked.

_FILES = (*(file for entry in CATALOGUE.values() for file in entry.files), SHOPPERS, KERAS_WEIGHTS)
_NEWER = "The file was made by a newer Epsilon Lab. Upgrade this one to import it."
_NOT_AN_EXPORT = "This is not a file made by 'epsilon-lab export', or it is damaged. Nothing was imported."


class _Entry(Record):
    kind: str
    task: dict[str, JsonValue]
    result: dict[str, JsonValue]
    # Version 1 had none of the following.
    method: int = Field(default=1, ge=1)
    inner_methods: dict[str, int] = Field(default_factory=dict)  # By kind, of the tasks inside this one.
    resolved: JsonValue = None  # As in a stored entry's header.


class _Bundle(Record):
    format: Literal["epsilon-lab results"] = "epsilon-lab results"
    version: int = VERSION
    method: Literal[1] = 1  # Version 1 had one for all entries, and reads this before it asks for an upgrade.
    entries: tuple[_Entry, ...]


class Export(NamedTuple):
    content: bytes
    results: int
    own_left_out: int  # Results from users' tables.


def export_results(lab: Lab, *, own: bool = False) -> Export:
    """Only what was computed here. With `own`, results from users' tables and those files' names go in too."""
    stored = [task for kind in list(KINDS.values()) if _may_travel(kind) for task in _stored(lab, kind)]
    chosen = [task for task in stored if _is_portable(task, own=own)]
    # A calibration tells how many rows some table has, so it goes only where that size goes anyway.
    sizes = {each.schedule.people for each in records_in(chosen) if isinstance(each, Experiment)}
    chosen = [task for task in chosen if not isinstance(task, Calibrate) or task.schedule.people in sizes]
    names = {file.version(): file.name for file in _FILES}
    entries = [entry for task in chosen for entry in _entry(lab, task, names)]
    left_out = sum(_is_portable(task, own=True) and not _is_portable(task, own=own) for task in stored)
    return Export(gzip.compress(_Bundle(entries=tuple(entries)).model_dump_json().encode()), len(entries), left_out)


def import_results(lab: Lab, content: bytes) -> int:
    """The file is not trusted: all of it is checked before any is stored, and keys are worked out here."""
    versions = {file.name: file.version() for file in _FILES}
    try:
        bundle = _read(content)
        packed = dict(_current(entry, bundle, versions) or _earlier(entry) for entry in bundle.entries)
    except _RefusedError:
        raise
    except UNFIT:
        raise InputError(_NOT_AN_EXPORT) from None
    for key, entry in packed.items():
        lab.store.put_packed(key, entry)
    return len(packed)


def remove_imports(lab: Lab) -> int:
    keys = [key for key in lab.store.keys() if key.endswith(IMPORTED)]  # noqa: SIM118
    lab.store.delete(*keys)
    return len(keys)


class _RefusedError(InputError):
    pass


def _may_travel(kind: type[Task[Any]]) -> bool:
    return kind.shareable or kind is UploadReceipt


def _stored(lab: Lab, kind: type[Task[Any]]) -> list[Task[Any]]:
    return list({task.key: task for task in lab.store.tasks(kind) if task in lab.store}.values())


def _is_portable(value: Record, *, own: bool) -> bool:
    """Whether it rests on nothing but known public data or, with `own`, uploads: never on a path or an address."""
    public = {type(each) for entry in CATALOGUE.values() for each in records_in(entry.source)}
    roots = {*public, SimulateSilos, ShopperSilos, Calibrate, *((Upload, UploadReceipt) if own else ())}

    def is_known(record: Any) -> bool:
        if isinstance(record, Weights):
            return not record.location
        if not isinstance(record, Task) or type(record) in roots:
            return True
        return any(isinstance(inner, Task) for inner in records_in(dict(record)))

    return all(map(is_known, records_in(value)))


def _entry(lab: Lab, task: Task[Any], names: Mapping[str, str]) -> Iterator[_Entry]:
    if (result := lab.store.get(task)) is None or _has_arrays(result):
        return
    try:
        fields, found = (_with_versions(json.loads(each.model_dump_json()), names) for each in (task, result))
        resolved = _with_versions(as_in_key(task), names)
    except KeyError:
        return  # It comes from a file that has changed since.
    inner = {type(each).__name__: each.method_version for each in records_in(dict(task)) if isinstance(each, Task)}
    kind, method = type(task).__name__, task.method_version
    yield _Entry(kind=kind, task=fields, result=found, method=method, inner_methods=inner, resolved=resolved)


def _has_arrays(result: Record) -> bool:
    """Rows and per-record scores are only ever kept in arrays."""
    arrays: dict[str, Any] = {}
    result.model_dump_json(context={"arrays": arrays})
    return bool(arrays)


def _with_versions(value: Any, instead: Mapping[str, str]) -> Any:
    """A data file's version holds on one machine only, so it travels as the file's published name."""
    if isinstance(value, list):
        return [_with_versions(each, instead) for each in value]
    if not isinstance(value, dict):
        return value
    changed = {name: _with_versions(each, instead) for name, each in value.items()}
    if isinstance(value.get("version"), str):
        changed["version"] = "+".join(instead[part] for part in value["version"].split("+"))
    return changed


def _read(content: bytes) -> _Bundle:
    try:
        text = gzip.open(io.BytesIO(content)).read(MOST_BYTES + 1)  # noqa: SIM115
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError from error
    if len(text) > MOST_BYTES:
        raise _RefusedError(f"The file unpacks to more than {MOST_BYTES // 1_000_000} MB, so it was not imported.")
    bundle = json.loads(text)
    if bundle["format"] == FORMAT and bundle["version"] > VERSION:
        raise _RefusedError(_NEWER)
    return _Bundle.model_validate(bundle)


def _current(entry: _Entry, bundle: _Bundle, versions: Mapping[str, str]) -> tuple[str, bytes] | None:
    """The key and the packed entry, or None if it was not made the way that this version would make it."""
    if not (may_be_imported(entry.kind) or entry.kind == UploadReceipt.__name__):
        raise ValueError(entry.kind)
    inner = (each["kind"] for each in objects_in(entry.task) if each.keys() == {"kind", "fields"})
    methods = {name: entry.inner_methods.get(name, 1) for name in inner} | {entry.kind: entry.method}
    today = {name: KINDS[name].method_version for name in methods if name in KINDS}
    if any(methods[name] > version for name, version in today.items()):
        raise _RefusedError(_NEWER)
    if methods != today and entry.kind != UploadReceipt.__name__:
        return None
    kind = KINDS[entry.kind]
    try:
        task = kind.model_validate(_with_versions(entry.task, versions))
        result = kind.result_reader().validate_python(_with_versions(entry.result, versions))
    except UNFIT:
        if bundle.version == VERSION:
            raise
        return None  # Such as settings that were allowed then.
    if bundle.version > 1 and _with_versions(entry.resolved, versions) != as_in_key(task):
        return None
    if isinstance(task, Describe) and isinstance(result, DataCard):
        # Pages train on whatever source a card names.
        result = result.replace(source=task.source)
    if isinstance(task, ExperimentStudy):
        # A study may add the data sets at hand, and this machine's page will ask for it with its own.
        first = task.cases[0]
        task = task.on(first.original.source, first.settings, full=task.full, shadows=task.shadows)
    if not (_is_portable(task, own=True) and _is_portable(result, own=True)) or _has_arrays(result):
        raise ValueError(entry.kind)
    _check_subject(task.subject)
    return imported_key(task), pack(task, result)


def _earlier(entry: _Entry) -> tuple[str, bytes]:
    """Stored as plain JSON, under a key that no task can have: it is only ever read by people."""
    origins = (str(each["origin"]) for each in objects_in(entry.task.get("experiment")) if "origin" in each)
    subject = next(origins, upload_named_in(entry.task))
    _check_subject(subject)
    content = hashlib.sha256(entry.model_dump_json().encode()).hexdigest()[:24]
    key = f"{entry.kind}/{subject}/{content}-earlier{IMPORTED}"
    header = Header(time.time(), entry.task, key, entry.kind, entry.method, entry.resolved)
    return key, pack_json(header, json.dumps(entry.result), {})


def _check_subject(subject: str) -> None:
    if not re.fullmatch("[0-9a-f]{0,64}", subject):
        raise ValueError(subject)
