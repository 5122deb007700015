"""The rows that a caller passes to `epsilon_lab.audit`, checked and in the forms that the attacks need."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.attribute import BANDS
from epsilon_lab.engine.attacks.questions import Questions
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.own_model.predictions import bands_of
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.shipping.frames import as_file
from epsilon_lab.engine.tables.labels import label_kind
from epsilon_lab.engine.tables.table import read_table

_MOST_GROUPS_OF_A_NUMBER = 20


class GivenRows(NamedTuple):
    X: Any  # As the model takes it.
    y: NDArray[Any]
    classes: NDArray[Any]  # Empty for an amount.
    labels: NDArray[Any]  # The classes' codes, or the amounts.
    people: Codes | None
    table: pd.DataFrame | None  # X with its columns named by text, if it is a table.
    bands: Bands | None
    in_doubt: bool  # y is taken as classes, but its numbers could be amounts.

    @classmethod
    def of(cls, X: Any, y: Any, person: Any, amount: bool | None, model_reads: Sequence[str] = ()) -> "GivenRows":
        """A column of X that names the label or the person is taken out, unless a fitted model reads it."""
        named = [each for each in (y, person) if isinstance(each, str)]
        y, person = (_column(X, each) if isinstance(each, str) else each for each in (y, person))
        if named:
            X = X.drop(columns=[name for name in named if name not in model_reads])
        X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X) if isinstance(X, list | tuple) else X
        if not getattr(X, "shape", ()):
            raise InputError("X should hold one row for each record: a data frame, an array or a sparse matrix.")
        y = _per_row(y, "y", X.shape[0])
        people = None if person is None else pd.factorize(_per_row(person, "person", len(y)))[0]
        kind = label_kind(read_table(as_file({"y": y})).columns[0]) if amount is None and y.dtype.kind in "iuf" else ""
        classes, labels = (np.empty(0), _amounts(y)) if amount or kind == "amount" else _classes(y)
        is_table = isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2
        table = pd.DataFrame(X).infer_objects().rename(columns=str) if is_table else None
        return cls(
            X, y, classes, labels, people, table, None if len(classes) else bands_of(labels, people), kind == "either"
        )

    @property
    def label_groups(self) -> tuple[str, ...]:
        return self.bands.names if self.bands else tuple(map(str, self.classes.tolist()))

    def take(self, rows: Codes) -> Any:
        return _safe_indexing(self.X, rows)

    def members(self, trained_on: Any) -> Flags:
        """From flags, from positions, or from the training rows' own frame or index."""
        count = len(self.y)
        if isinstance(trained_on, pd.DataFrame | pd.Index):
            index, own = getattr(trained_on, "index", trained_on), getattr(self.X, "index", None)
            if not isinstance(own, pd.Index) or not own.is_unique or not index.isin(own).all():
                raise InputError(
                    "trained_on can be matched to X only by an index that names each row of X once. Give flags."
                )
            return own.isin(index)
        given = np.asarray(trained_on)
        if given.shape == (count,) and np.isin(given, (0, 1)).all():
            return given.astype(bool)
        if given.ndim != 1 or given.dtype.kind not in "iu" or not np.isin(given, np.arange(count)).all():
            raise InputError(
                f"trained_on should be True or False for each of the {count:,} rows of X, the training rows' positions "
                "in X, or their data frame."
            )
        return np.isin(np.arange(count), given)

    def places(self, name: object) -> list[int]:
        """Of a column, or of those that one-hot encoding made of it, such as sex_female and sex_male."""
        if self.table is None:
            raise InputError("Columns can be named only where X is a data frame or a two-dimensional array.")
        columns = self.table.columns
        found = (
            np.flatnonzero(columns == str(name))
            if str(name) in columns
            else np.flatnonzero(columns.str.startswith(f"{name}_"))
        )
        if not len(found):
            raise InputError(f"X has no column “{name}”. It has {listed(list(columns), most=20)}.")
        return found.tolist()

    def groupings(self, groups: Sequence[object] | Mapping[str, Any] | pd.DataFrame) -> list[Grouping]:
        """Columns of X by name, or further values for each row."""
        if isinstance(groups, Mapping | pd.DataFrame):
            given = {
                name: pd.Series(_per_row(values, name, len(self.y), complete=False)) for name, values in groups.items()
            }
        else:
            given = {name: self._values(name) for name in groups}
        return [_grouping(str(name), values) for name, values in given.items()]

    def questions(self, rows: Codes, sensitive: Sequence[str], ask: Callable[[Any], Floats]) -> Questions | None:
        if self.table is None:
            return None
        table, X = self.table.iloc[rows], self.take(rows)
        is_category = np.array([kind.kind not in "iufmM" for kind in table.dtypes])
        cells = [
            pd.factorize(values, sort=not flag)[0] for (_, values), flag in zip(table.items(), is_category, strict=True)
        ]

        def made_up(sources: Codes) -> Floats:
            if isinstance(X, np.ndarray):
                return ask(np.take_along_axis(X, sources, axis=0))
            pairs = zip(X.items(), sources.T.copy(), strict=True)
            columns = [pd.Series(values.array.take(own), dtype=values.dtype, copy=False) for (_, values), own in pairs]
            return ask(pd.concat(columns, axis=1).set_axis(X.columns, axis=1))

        codes = np.column_stack(cells).astype(np.float32)
        codes[codes < 0] = np.nan
        return Questions(codes, is_category, {name: self.places(name) for name in sensitive}, made_up)

    def _values(self, name: object) -> pd.Series:
        places = self.places(name)
        assert self.table is not None
        part = self.table.iloc[:, places]
        if str(name) in part.columns:
            return part.iloc[:, 0]
        return part.idxmax(axis=1).str.removeprefix(f"{name}_").where(part.any(axis=1), "(other)")


def _classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        classes, labels = np.unique(y, return_inverse=True)
    except TypeError:
        raise InputError("y mixes text with other values. Give every label the same type.") from None
    if not 2 <= len(classes) <= min(limits.MOST_CLASSES, len(y) // 2):
        raise InputError(
            f"y has {len(classes):,} different values in {len(y):,} rows, so they are no classes. To predict an "
            "amount, give a regressor or pass amount=True."
        )
    return classes, labels


def _amounts(y: NDArray[Any]) -> NDArray[Any]:
    amounts = pd.to_numeric(pd.Series(y), errors="coerce").to_numpy(float)
    if (wrong := ~(abs(amounts) <= limits.LARGEST_AMOUNT)).any():
        raise InputError(f"y should hold amounts, and is not a finite number at position {wrong.argmax():,}.")
    return amounts


def _column(X: Any, name: str) -> pd.Series:
    if not isinstance(X, pd.DataFrame) or name not in X:
        raise InputError(f"X has no column “{name}”. Give a column of a data frame, or one value for each row.")
    return X[name]


def _per_row(values: Any, name: str, count: int, complete: bool = True) -> NDArray[Any]:
    array = np.asarray(values)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != (count,):
        raise InputError(
            f"{name} should hold one value for each of the {count:,} rows of X, and has the shape {array.shape}."
        )
    if complete and (missing := pd.isna(array)).any():
        raise InputError(f"{name} is missing in {missing.sum():,} of the rows, first at position {missing.argmax():,}.")
    return array


def _grouping(name: str, values: pd.Series) -> Grouping:
    if values.dtype.kind in "iufM" and values.nunique() > _MOST_GROUPS_OF_A_NUMBER:
        bands = values.groupby(pd.qcut(values, BANDS, labels=False, duplicates="drop"))
        values = pd.Series(pd.IntervalIndex.from_arrays(bands.transform("min"), bands.transform("max")))
    codes, names = pd.factorize(values, sort=True)
    if len(names) > limits.MOST_CLASSES:
        raise InputError(f"“{name}” has {len(names):,} values, past the limit of {limits.MOST_CLASSES:,} groups.")
    named = [f"{each.left} to {each.right}" if isinstance(each, pd.Interval) else str(each) for each in names]
    return Grouping.of(name, tuple(named), codes)
