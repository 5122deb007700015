"""Descriptions, and other records that people keep and edit, as JSON files."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import trying_to
from epsilon_lab.engine.phrases import capital
from epsilon_lab.engine.records import Record, in_plain_words

MOST_MEGABYTES = 2
Parsed = TypeVar("Parsed", bound=Record)


def parse_json(
    kind: type[Parsed], content: bytes, name: str, choose: Callable[[dict[str, Any]], type[Parsed]] | None = None
) -> Parsed:
    """The error names the file and the field at fault. Where several kinds will do, `choose` picks by the fields."""
    title = kind.model_config.get("title") or re.sub("(?<=.)(?=[A-Z])", " ", kind.__name__).lower()
    unusable = f"“{name}” is not a usable {title}."
    try:
        fields = json.loads(content)
        return (choose(fields) if choose and isinstance(fields, dict) else kind).model_validate(fields)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["loc"] != ("version",))
        if problem["loc"] == ("version",):
            raise InputError(
                f"{unusable} Its version should be the number 1, or it needs a newer Epsilon Lab."
            ) from None
        place = ", ".join(
            f"item {part + 1}" if isinstance(part, int) else f"“{repr(part[:60])[1:-1]}”" for part in problem["loc"]
        )
        reason = capital(in_plain_words(problem))
        raise InputError(f"{unusable} {f'See {place}. ' if place else ''}{reason.removesuffix('.')}.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{unusable} It is not valid JSON at line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{unusable} Save it as JSON, in UTF-8.") from None


def read_description(path: Path) -> Description:
    with trying_to("read", path), path.open("rb") as file:
        content = file.read(MOST_MEGABYTES * 10**6 + 1)
    if len(content) > MOST_MEGABYTES * 10**6:
        raise InputError(f"“{path.name}” is larger than {MOST_MEGABYTES} MB, so it is not a table's description.")
    return parse_json(Description, content, path.name)
