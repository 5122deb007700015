"""Schemas and releases as JSON files. A release comes from another party, so nothing in it is taken on trust."""

from collections import Counter
from pathlib import Path

from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES, Release, in_box
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.simulation import MOST_CLIENTS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import trying_to
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables.json_files import parse_json

MOST_BYTES = 1_000_000


def parse_schema(content: bytes, name: str) -> Schema:
    schema = parse_json(Schema, _small(content, name), name)
    if schema.base_rate is None:
        raise InputError(f"“{name}” needs a base_rate: a public guess at the share of yes rows, such as 0.05.")
    return schema


def read_schema(path: Path) -> Schema:
    return parse_schema(_read(path), path.name)


def read_release(path: Path) -> Release:
    return parse_json(Release, _small(_read(path), path.name), path.name)


def read_releases(folder: Path, schema: Schema | None = None) -> dict[str, Release]:
    """By file name, copies counted once. All must have `schema`, or without one the schema that most of them have."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".json" and path.name[0] != ".")
    if not 1 <= len(paths) <= MOST_CLIENTS:
        raise InputError(f"{folder} holds {len(paths)} .json files; it needs 1 to {MOST_CLIENTS} releases.")
    names = {read_release(path): path.name for path in reversed(paths)}
    releases = {name: release for release, name in reversed(names.items())}
    schema = schema or Counter(release.public for release in releases.values()).most_common(1)[0][0]
    if strangers := [name for name, release in releases.items() if release.public != schema]:
        other = releases[strangers[0]].public
        fields = [field for field in Schema.model_fields if getattr(other, field) != getattr(schema, field)]
        raise InputError(
            f"Refused {listed(strangers)}: made with another schema than “{schema.name}”. “{strangers[0]}” has the "
            f"schema “{other.name}”, which differs in {listed(fields)}."
        )
    boxed = [name for name, release in releases.items() if in_box(release.mechanism)]
    if 0 < len(boxed) < len(releases):
        raise InputError(
            f"Refused {listed(boxed)}: “{MECHANISM_TITLES['objective-box']}” cannot be mixed with other mechanisms."
        )
    return releases


def _read(path: Path) -> bytes:
    with trying_to("read", path), path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _small(content: bytes, name: str) -> bytes:
    if len(content) > MOST_BYTES:
        raise InputError(f"“{name}” is larger than 1 MB, so it is neither a schema nor a release.")
    return content
