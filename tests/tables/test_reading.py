import gzip
import io
import pickle
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import read_table, type_notes


def csv(frame, **style):
    return frame.to_csv(index=False, **style)


def workbook(frame, **style):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as sheets:
        pd.DataFrame({"Read me": ["first"]}).to_excel(sheets, sheet_name="About")
        frame.to_excel(sheets, sheet_name="Rows", index=False, **style)
    return file.getvalue()


def zipped(**files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def continental(frame):
    income = frame.income.map(lambda amount: f"{amount:,.2f} €".translate(str.maketrans(",.", ".,")))
    return csv(frame.assign(income=income), sep=";", date_format="%d.%m.%Y").encode("cp1252")


def statistical(write, frame, **style):
    with tempfile.TemporaryDirectory() as folder:
        write(frame.astype({"active": int}), path := Path(folder, "rows"), **style)
        return path.read_bytes()


def with_value_labels(write, frame, **style):
    plans = dict(enumerate(["stay", "leave", "pause"], start=1))
    coded = frame.assign(plan=frame.plan.map({name: code for code, name in plans.items()}))
    return statistical(write, coded, variable_value_labels={"plan": plans}, **style)


def as_arff(frame):
    kinds = ["numeric", "string", "real", "string", "{True,False}", "{stay,leave,pause}"]
    attributes = "".join(f"@ATTRIBUTE {name} {kind}\n" for name, kind in zip(frame, kinds, strict=True))
    return f"% Made up\n\n@RELATION customers\n{attributes}@DATA\n" + csv(frame, header=False, quoting=2)


def below_header(frame, *rows):
    header, _, body = csv(frame).partition("\n")
    return "\n".join([header, *rows, body])


def every_cell(table):
    return {
        column.name: [column.groups.names[code] for code in column.groups.codes]
        if column.type == "category"
        else column.values().tolist()
        for column in table.columns
    }


FORMS = {
    "tabs": lambda frame: csv(frame, sep="\t"),
    "decimal comma": lambda frame: csv(frame, sep=";", decimal=","),
    "continental Excel": continental,
    "dollars": lambda frame: frame.assign(income=frame.income.map("${:,.2f}".format)),
    "byte-order mark": lambda frame: csv(frame).encode("utf-8-sig"),
    "UTF-16": lambda frame: csv(frame, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "Windows": lambda frame: csv(frame, lineterminator="\r\n").encode("cp1252"),
    "old Mac": lambda frame: csv(frame, lineterminator="\r"),
    "title": lambda frame: "Customers, all regions\n\n" + csv(frame),
    "padded title": lambda frame: "Customers;;;;;\n;;;;;\n" + csv(frame, sep=";"),
    "blank rows": lambda frame: csv(frame).replace("\n", "\n\n  \n,,,,,\n", 3),
    "totals": lambda frame: csv(frame) + "Total,,5,,,\n",
    "two files joined": lambda frame: csv(frame[:50]) + csv(frame[50:]),
    "closing separator": lambda frame: csv(frame, lineterminator=",\n"),
    "names": lambda frame: frame.rename(columns=lambda name: f" {name.upper()} "),
    "labels": lambda frame: csv(frame).replace("stay", " STAY ", 3).replace("leave", "leave."),
    "padded with NUL": lambda frame: csv(frame).replace("stay", "stay\0", 3),
    "column order": lambda frame: frame[frame.columns[::-1]],
    "yes and no": lambda frame: frame.assign(active=frame.active.map({True: "Yes", False: "no"})),
    "month first": lambda frame: csv(frame, date_format="%m/%d/%Y"),
    "day first": lambda frame: csv(frame, date_format="%d/%m/%y"),
    "month names": lambda frame: csv(frame, date_format="%d %b %Y"),
    "digits only": lambda frame: csv(frame, date_format="%Y%m%d"),
    "serial dates": lambda frame: frame.assign(joined=(frame.joined - pd.Timestamp("1899-12-30")).dt.days),
    "gzip": lambda frame: gzip.compress(csv(frame).encode()),
    "zip": lambda frame: zipped(rows=csv(frame)),
    "Parquet": lambda frame: frame.to_parquet(),
    "Parquet categories": lambda frame: gzip.compress(frame.astype({"plan": "category"}).to_parquet()),
    "spaces": lambda frame: csv(frame, sep=" "),
    "aligned": lambda frame: frame.assign(city='"' + frame.city + '"').to_string(index=False),
    "R's row names": lambda frame: frame.to_csv(sep="\t", index_label=False),
    "R's write.table": lambda frame: frame.rename(index=str).to_csv(sep=" ", index_label=False, quoting=2),
    "units": lambda frame: below_header(frame, "years,,EUR,,,"),
    "survey": lambda frame: below_header(frame, ",Response,Amount,Day,Response,Response", "Q1,Q2,Q3,Q4,Q5,Q6"),
    "yes and TRUE": lambda frame: csv(frame).replace("True", "Yes", 20),
    "JSON Lines": lambda frame: frame.astype({"joined": str}).to_json(orient="records", lines=True),
    "ARFF": as_arff,
    "Stata": lambda frame: with_value_labels(pyreadstat.write_dta, frame),
    "SPSS": lambda frame: with_value_labels(pyreadstat.write_sav, frame),
    "SAS transport": lambda frame: statistical(pyreadstat.write_xport, frame),
    "Excel": workbook,
    "Excel, moved": lambda frame: workbook(frame, startrow=3, startcol=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_users_save_it_equals_the_clean_one(customers, imported, form):
    assert imported(FORMS[form](customers)).fingerprint() == imported(customers).fingerprint()


def test_the_columns_hold_the_values_with_their_types(customers):
    table = read_table(continental(customers))
    assert [column.type for column in table.columns] == ["number", "category", "number", "date", "boolean", "category"]
    days = (customers.joined - pd.Timestamp(0)).dt.days
    assert every_cell(table) == customers.assign(joined=days).to_dict("list")


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "Skipped 2 rows above"),
        ("blank rows", "Left out 3 blank rows"),
        ("totals", "Left out 1 totals row"),
        ("two files joined", "Left out 1 repeated header"),
        ("labels", "count as one class"),
        ("survey", "Skipped 2 further rows of the header"),
        ("R's row names", "no cell for the first column"),
        ("Excel", "“Rows” was read"),
    ],
)
def test_nothing_is_left_out_silently(customers, imported, form, note):
    assert note in " ".join(imported(FORMS[form](customers)).about.notes)


@pytest.mark.parametrize("separator", ";\t")
def test_a_decimal_comma_in_every_column_is_not_taken_for_the_separator(separator):
    table = read_table(("a;b;c\n" + "1,5;2,25;x\n" * 50).replace(";", separator).encode())
    assert every_cell(table) == {"a": [1.5] * 50, "b": [2.25] * 50, "c": ["x"] * 50}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_special_character_in_a_file(encoding):
    assert read_table(("a,b\n" + "foo bar,1\n" * 5 + "€,2\n").encode(encoding)).column("a").groups.names[1] == "€"


def test_numbers_that_might_be_dates_stay_numbers_with_a_note_unless_their_name_says_so():
    rows = "".join(f"{45_000 + row},{45_000 + row},{20_000 + 900 * row},{20_240_090 + row}\n" for row in range(60))
    columns = read_table(f"paid_on,x,salary,order\n{rows}".encode()).columns
    assert [column.type for column in columns] == ["date", "number", "number", "number"]
    assert [bool(type_notes(column)) for column in columns] == [False, True, False, False]


def test_rows_that_look_like_comments_or_open_a_quote_are_kept():
    table = read_table(b"tag,size\n#1,2\n'tis,3\nours',4\n\"two\nlines\",5\n")
    assert table.column("size").values().tolist() == [2, 3, 4, 5]
    assert "1 cell spans several lines" in table.notes[0]


@pytest.mark.parametrize("stray", ["about 12", "#DIV/0!"])
def test_a_stray_word_among_numbers_is_reported_and_does_not_retype_the_column(customers, stray):
    customers["income"] = customers.income.astype(str).mask(customers.index == 6, stray)
    income = read_table(csv(customers).encode()).column("income")
    assert np.flatnonzero(np.isnan(income.values())).tolist() == [6]
    assert "1 cell could not be read as a number" in type_notes(income)[0]
    assert "data row 7" in type_notes(income)[0]


@pytest.mark.parametrize(
    ("file", "cause", "choice", "values"),
    [
        (b"a;b\n1.234;x\n950;y\n", "decimal mark", {"decimal": ","}, [1234, 950]),
        (b"a\tb\n1,234\tx\n950\ty\n", "decimal mark", {"decimal": ","}, [1.234, 950]),
        (b"a,b\n01/02/1970,x\n02/01/1970,y\n", "date order", {"day_first": True}, [31, 1]),
        (b"a,b\n01/02/1970,x\n02/01/1970,y\n", "date order", {"day_first": False}, [1, 31]),
    ],
)
def test_what_can_be_read_two_ways_is_asked_about(file, cause, choice, values):
    with pytest.raises(InputError, match=cause):
        read_table(file).column("a").values()
    assert read_table(file, ReadOptions(**choice)).column("a").values().tolist() == values


@pytest.mark.parametrize(
    ("usual", "odd", "cause"),
    [
        ('"3,679"', '"12,5"', "decimal mark"),
        ("01/02/2024", "13/02/2024", "date order"),
        ("1/2/24", "13.2.24", "date order"),
    ],
)
@pytest.mark.parametrize("place", [0, 59])
def test_one_cell_never_decides_how_the_others_are_read(usual, odd, cause, place):
    rows = [f"{odd if row == place else usual},x\n" for row in range(60)]
    with pytest.raises(InputError, match=cause):
        read_table(("a,b\n" + "".join(rows)).encode()).column("a").values()


def test_a_date_form_is_found_wherever_it_first_appears():
    days = pd.date_range("2020-01-01", periods=500)
    rows = "".join(f"{day:%Y-%m-%d},x\n" for day in days[:450]) + "".join(f"{day:%d %b %Y},x\n" for day in days[450:])
    assert read_table(f"a,b\n{rows}".encode()).column("a").values().tolist() == list(range(18_262, 18_762))


@pytest.mark.parametrize("mark", ["n/a", "NULL", "-"])
def test_a_missing_number_does_not_make_the_first_row_a_header(mark):
    table = read_table((f"Ada,{mark},yes\n" + "".join(f"P{row},{row},no\n" for row in range(30))).encode())
    assert (table.options.header, len(table)) == (False, 31)


def test_an_unusual_first_row_is_not_taken_for_a_second_header(customers):
    assert len(read_table(below_header(customers, "unknown,Oslo,ask,,,stay").encode())) == 121


def test_values_without_a_label_stand_for_themselves(customers):
    file = statistical(
        pyreadstat.write_sav, customers.assign(age=customers.age % 3), variable_value_labels={"age": {0: "few"}}
    )
    assert read_table(file).column("age").groups.names == ("1", "2", "few")


def test_one_line_of_json_does_not_change_the_type_of_the_others():
    lines = [f'{{"id": {2**60 + row}, "x": {row}}}' for row in range(300)]
    table = read_table("\n".join([*lines, '{"id": 0.5, "x": "unknown"}']).encode())
    assert len(table.column("id").groups.names) == 301
    assert table.column("x").values()[:300].tolist() == list(range(300))


@pytest.mark.parametrize("place", [1, 5000])
def test_a_huge_cell_is_refused_with_the_limit(place):
    rows = [b"a,b\n", *[b"1,2\n"] * 5000]
    rows.insert(place, b"1," + b"x" * 20_000_000 + b"\n")
    with pytest.raises(InputError, match="longer than 4 MB, the limit"):
        read_table(b"".join(rows))


def test_the_readers_choices_can_be_overruled():
    file = "junk|junk\nŁódź|25570\nKraków|19700103\n".encode("cp1250")
    table = read_table(file, ReadOptions(encoding="cp1250", delimiter="|", skip_rows=1, header=False), (("2", "date"),))
    assert table.column("1").groups.names == ("Kraków", "Łódź")
    assert table.column("2").values().tolist() == [1, 2]


def test_long_numbers_stay_distinct_as_identifiers():
    table = read_table(b"id,x\n900000000000000001,1\n900000000000000002,1\n")
    assert table.column("id").groups.codes.tolist() == [0, 1]


class Explodes:
    def __reduce__(self):
        return pytest.fail, ("The upload was unpickled.",)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "no rows"),
        (b"a,b\n", "no rows"),
        (b"a,b", "no rows"),
        (b"a,b\n,\n,\n", "no rows"),
        (b"a,b,c\n1,2,3\n1,2,3\n1,2\n1,2,3\n", "Row 4 of the file has 2 cells"),
        (b"a,b,c\n1,2,3\n1,2,3\n1,2,3,4\n1,2,3\n", "Row 4 of the file has 4 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n4,z\n', "quotation mark"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "cut short"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook is damaged"),
        (b"<stata_dta> and no more", "Stata file is damaged"),
        (b"$FL2 and no more", "SPSS file is damaged"),
        (bytes(12) + b"\xc2\xea\x81\x60" + bytes(400), "SAS file is damaged"),
        (b"@relation r\n@attribute a numeric\n@data\n1\n1,2\n", "Line 5 of the ARFF"),
        (b"@relation r\n@attribute a date\n@data\n", "declare it as a string"),
        (b'{"a": 1}\n{"a": \n', "Line 2 is not a JSON object"),
        (b'[\n{"a": 1},\n{"a": 2}\n]', "Line 1 is not a JSON object"),
        (b'{"a": [1]}\n', "holds lists"),
        (zipped(one="a", two="b"), "holds 2 files"),
        (pickle.dumps(Explodes()), "not CSV, Excel or Parquet"),
        (pd.DataFrame({"a": [[1], [2]]}).to_parquet(), "holds lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(file, cause):
    with pytest.raises(InputError, match=cause):
        every_cell(read_table(file))


def test_damage_anywhere_in_a_file_is_never_a_crash(customers):
    random, refused = np.random.default_rng(0), 0
    for file in (csv(customers).encode(), customers.to_parquet(), workbook(customers)):
        for _ in range(8):
            damaged = np.frombuffer(file, np.uint8).copy()
            damaged[random.integers(len(file), size=3)] = random.integers(256, size=3)
            try:
                assert min(map(len, every_cell(read_table(damaged.tobytes())).values())) > 100
            except InputError:
                refused += 1
    assert refused


@pytest.mark.parametrize("form", ["tabs", "Parquet", "Excel"])
@pytest.mark.parametrize(("limit", "cause"), [("MOST_ROWS", "5 rows"), ("MOST_COLUMNS", "5 columns")])
def test_limits_on_the_shape(monkeypatch, customers, imported, form, limit, cause):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=f"more than {cause}"):
        imported(FORMS[form](customers))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(rows=content)])
def test_the_limit_on_bytes_holds_after_unpacking(monkeypatch, pack):
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(pack(b"1,2\n" * 10_000))


@pytest.mark.parametrize("cell", ["XFD5000", "XFD1048576"])
@pytest.mark.parametrize("declared", [True, False])
def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(cell, declared):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[cell] = 1
    book.save(file)
    parts = zipfile.ZipFile(file)
    hidden = {name: parts.read(name).replace(b"<dimension ", b"<ignored ") for name in parts.namelist()}
    with pytest.raises(InputError, match=f"{cell}, past the limit"):
        read_table(file.getvalue() if declared else zipped(**hidden))


@pytest.mark.parametrize(
    ("name", "label", "rows", "classes"),
    [
        ("adult.data.gz", None, 32_561, 2),
        ("adult.test.gz", "15", 16_281, 2),
        ("bank.csv", None, 4_521, 2),
        ("bank-full.csv.gz", "Y", 45_211, 2),
        ("online_shoppers_intention.csv", "Revenue", 12_330, 2),
        ("online_retail.parquet", "Country", 541_909, 38),
        ("dry_bean.xlsx", None, 13_611, 7),
        ("dataset_location.tgz", None, 5_010, 30),
    ],
)
def test_public_tables_open_as_published_and_raise_no_question(shared_data, imported, name, label, rows, classes):
    data = imported((shared_data / name).read_bytes(), label=label, find_person="retail" not in name)
    assert (len(data.labels), len(data.classes), data.people) == (rows, classes, None)
