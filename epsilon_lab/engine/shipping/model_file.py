"""The file that a user takes away: JSON, with no pickle and no code."""

import hashlib
from pathlib import Path
from typing import Final, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import refuse_other_kind, save, trying_to
from epsilon_lab.engine.records import TYPED_ARRAYS, Record
from epsilon_lab.engine.shipping.forms import Columns, Features
from epsilon_lab.engine.shipping.images import Images
from epsilon_lab.engine.tables.json_files import parse_json
from epsilon_lab.engine.training.binning import Binning, CategoryBins
from epsilon_lab.engine.training.fitted import FittedModel, PrivacySpent

Form = Columns | Features | Images

MOST_MEGABYTES = 500
POOLED_FORMAT: Final = "epsilon-lab-pooled-model"
OPENING = b'{"format":"epsilon-lab-model"'
SUFFIX = ".model.json"  # Of one that is stored among a user's files.


class ModelFile(Record):
    """Every field is public, or came out of the accounted mechanisms. Not even the number of people is here."""

    format: Literal["epsilon-lab-model"]
    version: Literal[1] = 1
    unit: str  # What epsilon protects: a person or a row.
    simulated: bool  # Its training data was.
    form: Form = Field(discriminator="kind")
    fitted: FittedModel

    @property
    def privacy(self) -> PrivacySpent:
        assert self.fitted.privacy
        return self.fitted.privacy

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for an amount."""
        return self.fitted.objective.names

    @property
    def description(self) -> Description | None:
        return self.fitted.description

    def as_bytes(self) -> bytes:
        return self.model_dump_json(context=TYPED_ARRAYS).encode()

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.fitted.privacy is None:
            raise ValueError("It was trained without DP, so it is as sensitive as its rows.")
        if isinstance(self.form, Columns) != bool(self.description):
            raise ValueError("It does not say how its rows are read.")
        if isinstance(self.fitted.encoder, Binning) and not _bins_have_weights(self.fitted.encoder, self.fitted):
            raise ValueError("Its bins do not fit its weights.")
        return self


def _bins_have_weights(binning: Binning, fitted: FittedModel) -> bool:
    """SciPy multiplies without checking its indices."""
    highest = (each.bin_by_code if isinstance(each, CategoryBins) else len(each.edges) - 1 for each in binning.columns)
    sizes = [len(each.shares) for each in binning.columns]
    inputs = sum(sizes) + binning.whitening.shape[-1] + 1
    within = all(np.isin(bins, range(size)).all() for bins, size in zip(highest, sizes, strict=True))
    same_classes = len(binning.class_shares) == len(fitted.objective.names)
    return within and same_classes and len(fitted.parameters.get("table", ())) == inputs


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_pooled_model(content: bytes) -> bool:
    return _opens_with(content, POOLED_FORMAT)


def _opens_with(content: bytes, name: str) -> bool:
    """Also if it was saved again as UTF-16."""
    return name.encode() in content[:200].replace(b"\0", b"")


def parse_model(content: bytes, name: str) -> ModelFile:
    if is_pooled_model(content):
        raise InputError(f"“{name}” is a pooled model. Score with it on the Pooling page, or by epsilon-lab predict.")
    if len(content) > MOST_MEGABYTES * 10**6 or not _opens_with(content, "epsilon-lab-model"):
        raise InputError(f"“{name}” is not a model of Epsilon Lab's. Give the JSON file that training wrote.")
    return parse_json(ModelFile, content, name)


def read_model_bytes(path: Path) -> bytes:
    with trying_to("read", path), path.open("rb") as file:
        return file.read(MOST_MEGABYTES * 10**6 + 1)


def check_model_destination(out: Path) -> None:
    refuse_other_kind(out, "a model", OPENING)


def write_model(content: bytes, out: Path) -> None:
    check_model_destination(out)
    save(out, content)
