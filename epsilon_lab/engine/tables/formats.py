"""Formats that name their own columns. Each is known by its opening bytes and read by its usual library."""

import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.errors import InputError


def reader_for(content: bytes) -> Callable[[bytes], pa.Table] | None:
    return next((read for opening, read in _READERS.items() if re.match(opening, content[:100_000])), None)


def _read_parquet(content: bytes) -> pa.Table:
    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        limits.check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
        # Repeated text stays packed, or a small file could fill the memory.
        return pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=range(about.num_columns)).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError("The Parquet file is damaged or cut short. Save it again.") from error


def _read_statistical(title: str, function: str, content: bytes) -> pa.Table:
    import pyreadstat

    read = getattr(pyreadstat, function)
    try:
        about = read(io.BytesIO(content), metadataonly=True)[1]
        limits.check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(content))
        limits.check_shape(*frame.shape)
        labels = about.variable_value_labels
        return pa.table({name: _labelled(frame[name], labels.get(name)) for name in frame})
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        pa.ArrowException,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(f"The {title} file is damaged or cut short. Save it again, or as CSV.") from error


def _labelled(values: Any, labels: Mapping[Any, str] | None) -> pa.Array:
    """A value without a label stands for itself."""
    cells = pa.array(values, from_pandas=True)
    cells = cells.cast(pa.string()) if labels or pa.types.is_large_string(cells.type) else cells
    return pa.compute.coalesce(pa.array(values.map(labels), pa.string(), from_pandas=True), cells) if labels else cells


def _read_arff(content: bytes) -> pa.Table:
    import arff

    try:
        found = arff.loads(content.decode("utf-8-sig"))
    except arff.BadAttributeType as error:
        raise InputError(
            f"The attribute in line {error.line:,} of the ARFF file is not numeric, nominal or string. If it is a "
            "date, declare it as a string."
        ) from None
    except arff.ArffException as error:
        raise InputError(f"Line {error.line:,} of the ARFF file does not fit its header. Correct it.") from None
    except ValueError as error:
        raise InputError("The ARFF file cannot be read. Save it again in UTF-8, or as CSV.") from error
    names = [name for name, _ in found["attributes"]]
    limits.check_shape(len(found["data"]), len(names))
    return pa.table([pa.array([row[at] for row in found["data"]]) for at in range(len(names))], names)


def _read_json_lines(content: bytes) -> pa.Table:
    """Every value is kept as text. Types inferred from all lines would let one line change how the others are read."""
    rows: list[dict[str, Any]] = []
    names: dict[str, Any] = {}
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    for number, line in enumerate(content.splitlines(), start=1):
        if line.strip():
            try:
                rows.append(decode(line.decode("utf-8-sig")))
                names |= rows[-1].items()
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"Line {number:,} is not a JSON object in UTF-8. JSON Lines has one whole object on each line."
                ) from None
            limits.check_shape(len(rows), len(names))
    return pa.table({name: _json_column(name, [row.get(name) for row in rows]) for name in names})


def _json_column(name: str, values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array([str(value).lower() if isinstance(value, bool) else value for value in values], pa.string())
    except (pa.ArrowException, UnicodeError):
        raise InputError(f"Column “{name}” holds lists, objects or broken text. Remove it from the file.") from None


_READERS: dict[bytes, Callable[[bytes], pa.Table]] = {
    rb"PAR1": _read_parquet,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": partial(_read_statistical, "Stata", "read_dta"),
    rb"\$FL[23]": partial(_read_statistical, "SPSS", "read_sav"),
    rb"\0{12}\xc2\xea\x81\x60": partial(_read_statistical, "SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": partial(_read_statistical, "SAS", "read_xport"),
    rb"(?i)(\xef\xbb\xbf)?(\s|%.*\n)*+@relation\s": _read_arff,
    # JSON in a list or below a comment comes here too, to be refused for the right reason.
    rb'(\xef\xbb\xbf)?(\s|[#/`].*\n)*+[\s[]*\{\s*"': _read_json_lines,
}
