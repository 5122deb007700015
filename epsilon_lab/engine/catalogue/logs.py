"""Two columns of a transaction log, a block at a time, so that its length does not matter."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from epsilon_lab.engine.data.description import Layout
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.cells import find_column
from epsilon_lab.engine.tables.formats import reader_for
from epsilon_lab.engine.tables.reading import read_cells
from epsilon_lab.engine.tables.table import read_table

# A file up to this size is read whole like any table, which also covers workbooks and archives.
LARGEST_READ_WHOLE = 16 << 20
BLOCK_BYTES = 1 << 22
BLOCK_ROWS = 200_000

Blocks = Iterator[tuple[Sequence[pa.Array], float]]


def read_log(path: Path, names: Sequence[str]) -> Blocks:
    """The named columns of each block, and the share of the file read so far."""
    try:
        if path.stat().st_size <= LARGEST_READ_WHOLE or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            table = read_table(path.read_bytes())
            yield [table.column(name).raw.combine_chunks() for name in names], 1.0
        elif path.suffix.lower() == ".parquet":
            yield from _parquet_blocks(path, names)
        elif path.suffix.lower() in (".zip", ".tgz", ".tar"):
            raise InputError(f"{path.name} is too large to read as an archive. Unpack it; a plain .gz is fine.")
        else:
            yield from _text_blocks(path, names)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        # Arrow's messages go on to quote the row, which may be personal.
        cause = ": ".join(str(error).split(": ")[:3])[:120]
        raise InputError(f"{path.name} could not be read to its end ({cause}).") from error


def _parquet_blocks(path: Path, names: Sequence[str]) -> Blocks:
    with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=BLOCK_BYTES) as file:
        known, done = file.schema_arrow.names, 0
        columns = [known[find_column(known, name)] for name in names]
        for batch in file.iter_batches(BLOCK_ROWS, columns=columns, use_threads=False):
            done += len(batch)
            yield [batch[column] for column in columns], done / file.metadata.num_rows


def _text_blocks(path: Path, names: Sequence[str]) -> Blocks:
    with pa.input_stream(path) as stream:
        head = stream.read(BLOCK_BYTES)
    if reader_for(head):
        raise InputError(f"{path.name} is too large to read in its format. Save it as CSV or Parquet.")
    sample, options, _ = read_cells(head[: head.rfind(b"\n") + 1], Layout())
    columns = [f"f{find_column(sample.column_names, name)}" for name in names]
    with path.open("rb") as file:
        blocks = pyarrow.csv.open_csv(
            pa.input_stream(file, compression="gzip" if path.suffix == ".gz" else None),
            pyarrow.csv.ReadOptions(
                autogenerate_column_names=True,
                skip_rows=(options.skip_rows or 0) + bool(options.header) + (options.subheaders or 0),
                encoding=options.encoding,
                block_size=BLOCK_BYTES,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=options.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string())),
        )
        for batch in blocks:
            yield batch.columns, file.tell() / path.stat().st_size
