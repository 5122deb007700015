"""A shipped model for Python: `epsilon_lab.train` and `epsilon_lab.load`."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.shipping import frames
from epsilon_lab.engine.shipping.model_file import ModelFile, parse_model, read_model_bytes, sha256_of, write_model
from epsilon_lab.engine.shipping.scores import score
from epsilon_lab.engine.tables.options import ReadOptions

File = str | PathLike[str]
_LABEL = "label"


class Model(BaseEstimator):
    """A trained model, with scikit-learn's `predict` and `score`, and for classes its `predict_proba`.

    Rows are a data frame, an array with the columns of `feature_names_in_`, or a file's name. Scoring warns of unseen
    categories, and of cells that could not be read.
    """

    _file: ModelFile

    def __new__(cls, content: bytes, name: str = "This") -> "Model":
        """scikit-learn tells a classifier from a regressor by its class, and only the file says which this is."""
        file = parse_model(content, name)
        model: Model = object.__new__(Classifier if file.classes else Regressor)
        model._file = file
        return model

    def __getnewargs__(self) -> tuple[bytes, str]:
        return self.content, self.name

    def __init__(self, content: bytes, name: str = "This") -> None:
        self.content, self.name, self.sha256_ = content, name, sha256_of(content)
        self.epsilon_, self.delta_ = self._file.privacy.epsilon, self._file.privacy.delta
        if description := self._file.description:
            self.feature_names_in_, self.n_features_in_ = np.array(description.inputs, object), len(description.inputs)

    def __repr__(self) -> str:
        return f"Model({self._file.fitted.family}, epsilon={self.epsilon_:g}, sha256={self.sha256_[:12]})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """scikit-learn's own would print the whole file in a notebook."""
        return {"text/plain": repr(self)}

    def fit(self, X: Any, y: Any = None) -> "Model":
        raise InputError("This model is finished. Training spends epsilon, so it goes through epsilon_lab.train.")

    def save(self, path: File) -> None:
        """Always the same bytes, so it spends nothing."""
        write_model(self.content, Path(path).expanduser())

    def save_onnx(self, path: File) -> None:
        from epsilon_lab.engine.shipping.onnx_file import to_onnx, write_onnx

        write_onnx(to_onnx(self.content), Path(path).expanduser())

    def _scored(self, X: Any) -> NDArray[np.float64]:
        """A file's blank rows are NaN."""
        names = self._file.description.inputs if self._file.description else ()
        scores = score(self._file, frames.as_file(X, names, keep_blank=bool(names)), ReadOptions())
        for note in scores.notes:
            warnings.warn(note, stacklevel=3)
        values = np.full((scores.numbers[-1], len(scores.columns)), np.nan)
        values[scores.numbers - 1] = scores.values
        return values


class Classifier(ClassifierMixin, Model):
    @property
    def classes_(self) -> NDArray[Any]:
        return _typed(self._file.classes)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """[rows, classes], in the order of `classes_`. A file's blank rows are NaN."""
        chances = self._scored(X)
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row; None for a file's blank rows."""
        chances = self._scored(X)
        likeliest, blank = self.classes_[chances.argmax(axis=1)], np.isnan(chances[:, 0])
        return np.where(blank, np.array(None), likeliest) if blank.any() else likeliest


class Regressor(RegressorMixin, Model):
    def predict(self, X: Any) -> NDArray[np.float64]:
        """The amount expected of each row, in the label's own unit; NaN for a file's blank rows."""
        return self._scored(X)[:, 0]


def load(path: File) -> Model:
    """The model in a file that `train` wrote. The file holds no code, and none is run."""
    file = Path(path).expanduser()
    return Model(read_model_bytes(file), file.name)


def train(
    table: Any,
    label: Any = None,
    *,
    epsilon: float,
    amount: bool | None = None,
    person: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    spec: File | None = None,
    model: str = "auto",
    **settings: Any,
) -> Model:
    """Train on all the people in this process, with fresh noise, and enter the model in the ledger.

    `table` is a data frame, an array or a file's name, and `label` a column's name or one value for each row. `amount`
    says whether that is a number to predict or a class, where it could be either. The rest are the options of the
    command `train`. Raises `OverBudgetError` past the ledger's cap.
    """
    from epsilon_lab.engine.shipping.in_process import train_table
    from epsilon_lab.engine.tables.answers import person_fields
    from epsilon_lab.engine.tables.json_files import read_description
    from epsilon_lab.engine.training.settings import Settings

    chosen = Settings.from_user(model=model, epsilon=epsilon, **settings)
    if not (label is None or isinstance(label, str)):
        table, label = _with_label(table, np.asarray(label).ravel()), _LABEL
    content, notes = train_table(
        frames.as_file(table),
        chosen,
        title=Path(table).name if frames.is_path(table) else "A table from Python",
        options=ReadOptions(description=read_description(Path(spec).expanduser()) if spec else None),
        label=label,
        amount=amount,
        ask_if_amount=True,
        drop=(drop,) if isinstance(drop, str) else tuple(drop),
        keep=(keep,) if isinstance(keep, str) else tuple(keep),
        **person_fields(person),
    )
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Model(content)


def _with_label(table: Any, labels: NDArray[Any]) -> Any:
    frame = frames.as_frame(table)
    if len(labels) != len(frame) or _LABEL in frame:
        raise InputError(f"Name the label's column, or give one value for each row of a table with no “{_LABEL}”.")
    return frame.assign(**{_LABEL: labels})


def _typed(names: Sequence[str]) -> NDArray[Any]:
    """As pandas reads them, so that predictions equal the caller's labels."""
    if {name.casefold() for name in names} == {"false", "true"}:
        return np.array([name.casefold() == "true" for name in names])
    for kind in (int, float):
        try:
            if all(str(kind(name)).removesuffix(".0") == name for name in names):
                return np.array([kind(name) for name in names])
        except ValueError:
            continue
    return np.array(names, object)
