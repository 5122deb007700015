"""Format 1 gave entries random names and kept their keys in an SQLite index. Here each is renamed after its key.

All that follows describes that format, and must not change with today's tasks.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from epsilon_lab.engine.jobs.layout import SUFFIX, folder_of, names_in, path_of, subjects_in
from epsilon_lab.engine.jobs.packing import DamagedError, read_header, read_json

_RANDOM_NAME_LENGTH = 32 + len(SUFFIX)
_INDEX_FILES = ("cache.db", "cache.db-wal", "cache.db-shm")
# A row holds the key, a few numbers and the file's name. Unlike SQLite, this finds the rows past a damaged page.
_INDEX_ROW = re.compile(
    rb"([A-Z]\w*/(\w*)/(?:[0-9a-f]{32}|given)(?:-given|-imported)?).{1,32}?of-\2/([0-9a-f]{32}\.npz)", re.DOTALL
)
# An entry does not name its kind. The first of these names among its task's and its result's fields tells it.
_KINDS_BY_FIELD = {
    "stored_at": "UploadReceipt",
    "conclusion": "Study",
    "data": "Upload",
    "digest": "SavedSchema",
    "pinned_at": "Pin",
    "fingerprint": "Describe",
    "logits": "TrainModel",
    "noise_multiplier": "Calibrate",
    "kept": "MeasureUtility",
    "headline": "Attack",
    "member_accuracy": "AuditPredictions",
    "groups": "GroupBreakdown",
    "records": "ExposedRecords",
    "trials": "Recommend",
    "canaries": "CanaryAudit",
    "utility": "Measure",
    "means": "ComparePooling",
}
# The others were None.
_DEFAULT_SETTINGS = {
    **{"model": "mlp", "recipe": "tuned", "epsilon": 1.0, "clip": 1.0, "balance": False},
    **{"design": "paired", "seed": 0, "replicate": 0},
}


def rename_old_entries(root: Path) -> None:
    """It writes nothing, and may be cut short or run by two processes at once."""
    old = [
        (subject, folder_of(root, subject) / name)
        for subject in subjects_in(root)
        for name in names_in(folder_of(root, subject))
        if len(name) == _RANDOM_NAME_LENGTH and name.count(".") == 1 and name.endswith(SUFFIX)
    ]
    indexed = _keys_by_file_name(root) if old else {}
    # Those in the index go last, to replace any leftover of the same key.
    for subject, path in sorted(old, key=lambda entry: entry[1].name in indexed):
        with suppress(FileNotFoundError):
            path.replace(path_of(root, indexed.get(path.name) or _key_from_content(subject, path)))
    for name in _INDEX_FILES:
        (root / name).unlink(missing_ok=True)


def _keys_by_file_name(root: Path) -> dict[str, str]:
    keys: dict[str, str] = {}
    for name in _INDEX_FILES:
        with suppress(FileNotFoundError):
            keys |= {file.decode(): key.decode() for key, _, file in _INDEX_ROW.findall((root / name).read_bytes())}
    return keys


def _key_from_content(subject: str, path: Path) -> str:
    """What the user gave gets its key back. A result stays viewable, but under a key that no task has.

    It says neither which recipe it was trained by nor whether it was imported, so it cannot be trusted as current.
    """
    try:
        with path.open("rb") as file:
            fields = read_header(file).fields
            names = {*fields, *read_json(file)}
    except DamagedError:
        fields, names = {}, set()
    kind = next((kind for name, kind in _KINDS_BY_FIELD.items() if name in names), "Unknown")
    if kind == "Pin":
        return f"Pin/{subject}/{_pin_hash(fields['experiment'])}-given"
    return f"{kind}/{subject}/given" if "digest" in fields else f"{kind}/{subject}/{path.stem}"


def _pin_hash(experiment: dict[str, Any]) -> str:
    chosen = {name: value for name, value in experiment["settings"].items() if value != _DEFAULT_SETTINGS.get(name)}
    return hashlib.sha256(experiment["data"]["fingerprint"].encode() + to_json(chosen)).hexdigest()[:32]
