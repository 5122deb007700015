"""Get at the table inside a file: a compressed file's content, or a workbook's sheet as delimited text."""

import csv
import gzip
import io
import re
import tarfile
import zipfile
import zlib
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.errors import InputError

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DECLARED_END = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_COPY = "Delete any stray cell, or copy the table into a new workbook."
_MOST_SPARSE_CELLS = 10_000_000  # Of a sheet that is nearly all gaps. Each takes 32 bytes all the same.


def unpack(content: bytes) -> bytes:
    """Undo gzip, and take the one file out of a tar or zip archive. Nothing is written to disk."""
    limits.check_bytes(len(content))
    try:
        if content.startswith(_GZIP):
            content = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
        if content[257:262] == b"ustar":
            tar = tarfile.TarFile(fileobj=io.BytesIO(content))
            member = tar.getmember(_only_file([member.name for member in tar if member.isfile()]))
            limits.check_bytes(member.size, unpacked=True)
            return _read_within_limit(tar.extractfile(member) or io.BytesIO())
        if content.startswith(_ZIP):
            archive = zipfile.ZipFile(io.BytesIO(content))
            limits.check_bytes(sum(member.file_size for member in archive.infolist()), unpacked=True)
            if not _WORKBOOK_PARTS.intersection(archive.namelist()):
                return _read_within_limit(archive.open(_only_file(archive.namelist())))
    except (OSError, EOFError, RuntimeError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        raise InputError("The file is damaged, cut short or locked, and cannot be unpacked. Save it again.") from error
    return content


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheet_as_csv(content: bytes, wanted: str | None) -> tuple[bytes, str, tuple[str, ...]]:
    """The sheet's cells, its name and the names of all sheets. By default it is the sheet with the most cells."""
    try:
        _check_extent(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = tuple(workbook.sheet_names)
        if wanted is not None and wanted not in names:
            raise InputError(f"The workbook has no sheet “{wanted}”. It has: {', '.join(names)}.")
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names if wanted in (None, name))
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
        if "Cell limit exceeded" in str(error):
            raise InputError(f"A sheet spans more than {limits.MOST_CELLS:,} cells, the limit. {_COPY}") from None
        raise InputError("The workbook is damaged or has a password. Save it again without one, or as CSV.") from error
    limits.check_shape(sheet.height - 1, sheet.width)
    text = io.StringIO()
    for row in sheet.iter_rows() if sheet.height else ():
        # Excel holds every number as a float, yet shows 12 and not 12.0.
        csv.writer(text).writerow([int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row])
    return text.getvalue().encode(), sheet.name, names


def _check_extent(content: bytes) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away would fill the memory."""
    if not content.startswith(_ZIP):
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    for sheet in (member for member in archive.infolist() if member.filename.startswith("xl/worksheets/")):
        # A filled cell takes several bytes, so a grid with more cells than the sheet has bytes is mostly gaps.
        most = max(_MOST_SPARSE_CELLS, sheet.file_size)
        declared = _DECLARED_END.search(archive.open(sheet).read(4096))
        if declared and _area(*declared.groups()) <= most:
            continue
        filled = _FILLED_CELL.findall(archive.read(sheet)) or [(b"A", b"1")]
        column = max({letters for letters, _ in filled}, key=lambda letters: (len(letters), letters))
        row = max({digits for _, digits in filled}, key=int)
        if _area(column, row) > most:
            raise InputError(
                f"A sheet reaches to cell {(column + row).decode()}, past the limit of {_MOST_SPARSE_CELLS:,} cells "
                f"for one that is mostly empty. {_COPY}"
            )


def _area(column: bytes, row: bytes) -> int:
    return int(row) * sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(column)))


def _only_file(names: list[str]) -> str:
    files = [name for name in names if not name.endswith("/") and not name.rpartition("/")[2].startswith(".")]
    if len(files) != 1:
        raise InputError(f"The archive holds {len(files)} files. Unpack it and choose the one with the table.")
    return files[0]


def _read_within_limit(packed: IO[bytes] | gzip.GzipFile) -> bytes:
    unpacked = io.BytesIO()
    while part := packed.read(1 << 24):
        unpacked.write(part)
        limits.check_bytes(unpacked.tell(), unpacked=True)
    return unpacked.getvalue()
