"""Schemas, releases and fitted models as JSON files. They may come from another party: nothing is taken on trust."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from epsilon_lab.engine.aggregation.release import (
    MECHANISM_TITLES,
    GaussianRelease,
    PureRelease,
    Release,
    digest,
    in_box,
)
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.simulation import MOST_CLIENTS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import refuse_other_kind, trying_to
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.json_files import parse_json

MOST_BYTES = 1_000_000


def as_file(record: Record) -> bytes:
    """A line for each field, so that what is shared can be read at the top."""
    fields = record.model_dump(mode="json")
    lines = (f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def schema_file(schema: Schema) -> bytes:
    return f"{schema.model_dump_json(indent=1)}\n".encode()


def parse_schema(content: bytes, name: str) -> Schema:
    """A release will do too, since it holds its schema."""
    _check_size(content, name)
    found: Schema | Release = parse_json(Schema, content, name, _kind_of)
    return _declared(found if isinstance(found, Schema) else found.public, name)


def parse_release(content: bytes, name: str) -> Release:
    _check_size(content, name)
    release: Release = parse_json(PureRelease, content, name, _kind_of_release)
    _declared(release.public, name)
    return release


def read_schema(path: Path) -> Schema:
    return parse_schema(_read(path), path.name)


def read_release(path: Path) -> Release:
    return parse_release(_read(path), path.name)


def read_releases(folder: Path, schema: Schema | None = None) -> dict[str, Release]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".json" and path.name[0] != ".")
    if not 1 <= len(paths) <= MOST_CLIENTS:
        raise InputError(f"{folder} holds {len(paths)} .json files; it needs 1 to {MOST_CLIENTS} releases.")
    return fitting_together(((path.name, read_release(path)) for path in paths), schema)


def fitting_together(named: Iterable[tuple[str, Release]], schema: Schema | None) -> dict[str, Release]:
    """By name, copies counted once. All must have `schema`, or without one the schema that most of them have."""
    first: dict[str, tuple[str, Release]] = {}
    for name, release in named:
        first.setdefault(digest(release), (name, release))
    releases = dict(first.values())
    schema = schema or Counter(release.public for release in releases.values()).most_common(1)[0][0]
    if strangers := [name for name, release in releases.items() if release.public != schema]:
        other = releases[strangers[0]].public
        fields = [field for field in Schema.model_fields if getattr(other, field) != getattr(schema, field)]
        raise InputError(
            f"Refused {listed(strangers)}: made with another schema than “{schema.name}”. “{strangers[0]}” has the "
            f"schema “{other.name}”, which differs in {listed(fields)}."
        )
    boxed = [name for name, release in releases.items() if in_box(release.mechanism)]
    if 0 < len(boxed) < sum(isinstance(release, PureRelease) for release in releases.values()):
        box = MECHANISM_TITLES["objective-box"]
        raise InputError(f"Refused {listed(boxed)}: “{box}” cannot be mixed with other pure mechanisms.")
    return releases


def check_schema_destination(out: Path) -> None:
    refuse_other_kind(out, "a schema that this command wrote", _opening(1, "name"))


def check_release_destination(out: Path) -> None:
    refuse_other_kind(out, "a release", _opening(1, "mechanism"), _opening(2, "mechanism"))


def _opening(version: int, field: str) -> bytes:
    return f'{{\n "version": {version},\n "{field}"'.encode()


def _declared(schema: Schema, name: str) -> Schema:
    if not schema.declared:
        raise InputError(f"“{name}” needs a base_rate: a public guess at the share of yes rows, such as 0.05.")
    return schema


def _read(path: Path) -> bytes:
    with trying_to("read", path), path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _check_size(content: bytes, name: str) -> None:
    if len(content) > MOST_BYTES:
        raise InputError(f"“{name}” is larger than 1 MB, so it is neither a schema nor a release.")


def _kind_of(fields: Mapping[str, object]) -> type[Any]:
    return _kind_of_release(fields) if "mechanism" in fields else Schema


def _kind_of_release(fields: Mapping[str, object]) -> type[Any]:
    return GaussianRelease if fields.get("version") == 2 else PureRelease
