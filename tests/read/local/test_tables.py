import gzip
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
import xlwt

from kglink.core.errors import InputError
from kglink.core.settings import ReadOptions, Settings
from kglink.core.vocabulary import STRING
from kglink.io.read import delimited, read_graph
from kglink.io.read.cells import Cells
from kglink.io.read.local import read_local
from kglink.progress import Progress

CLEAN = 'id,name,born,height\n007,"Böhm, Karl",1894-08-28,1234.5\nNA,NA,1901-02-03,\n'
VALUES = {
    ("007", "name", "Böhm, Karl"),
    ("007", "born", "1894-08-28"),
    ("007", "height", "1234.5"),
    ("NA", "name", "NA"),
    ("NA", "born", "1901-02-03"),
}
EXPECTED = {(*value, STRING, "") for value in VALUES}
TYPED = {
    "id": ["007", "NA"],
    "name": ["Böhm, Karl", "NA"],
    "born": [date(1894, 8, 28), date(1901, 2, 3)],
    "height": [1234.5, None],
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("007", '="007"'),
        CLEAN.replace("1894-08-28", "28. August 1894").replace("1901-02-03", "3rd Feb 1901"),
        CLEAN.replace("id,", "ID ,").rstrip(),
        CLEAN.replace("\n", ",\n") + "\n,,,,\n",
        "Conductors,,,\n\n" + CLEAN,
        "# Exported: today, by hand\n# Source: catalogue, 2, 3, 4, 5\n" + CLEAN,
        CLEAN + "Total,,,1234.5\n",
        CLEAN.replace("NA,NA", "id,name,born,height\nNA,NA"),
        ',id,name,born,height\n0,007,"Böhm, Karl",1894-08-28,1234.5\n1,NA,NA,1901-02-03,\n',
        'id, name, born, height\n007, "Böhm, Karl", 8/28/1894, "1,234.5"\nNA, NA, 2/3/1901\n',
        "sep=;\nid;name;born;height\n007;Böhm, Karl;28.08.1894;1.234,5\n\nNA;NA;03.02.1901;\n",
        "id\tname\tborn\theight\n007\tBöhm, Karl\t28 Aug 1894\t1\u00a0234,5\nNA\tNA\tFebruary 3, 1901\t\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_values(read, save, content):
    assert read(save("a.csv", content)) == EXPECTED


def test_typed_tables_give_the_same_values(read, tmp_path):
    frame = pl.DataFrame(TYPED)
    frame.write_parquet(tmp_path / "a.parquet")
    pandas = pd.DataFrame(TYPED).astype({"born": "datetime64[s]"})
    for data in (frame, frame.lazy(), tmp_path / "a.parquet", pandas, pandas.set_index("id")):
        assert read(data) == EXPECTED


def test_a_workbook_is_read_from_the_sheet_that_has_the_ids(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Read me").write("A1", "Exported today")
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("People")
        sheet.write("B2", "People")
        sheet.write_row("B4", ["ID", "code", "born", "height"])
        sheet.write_row("B5", [12345678901, "007", datetime(1994, 8, 2), 1.25])
        sheet.write_row("B6", ["x", 8, datetime(1995, 1, 2, 10, 30), "NA"])
    assert {row[:3] for row in read(tmp_path / "a.xlsx")} == {
        ("12345678901", "code", "007"),
        ("12345678901", "born", "1994-08-02"),
        ("12345678901", "height", "1.25"),
        ("x", "code", "8"),
        ("x", "born", "1995-01-02T10:30:00"),
        ("x", "height", "NA"),
    }


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for title in ("Old", "People", "Places"):
            sheet = book.add_worksheet(title)
            sheet.write_column("A1", ["id", title])
            sheet.write_column("B1", ["name", "x"])
        sheet.activate()
        book.get_worksheet_by_name("Old").hide()
    return tmp_path / "a.xlsx"


def test_among_several_sheets_the_user_chooses(read, workbook):
    with pytest.raises(InputError, match=r"'People' and .*'Places'.*--source-sheet"):
        read(workbook)
    with pytest.raises(InputError, match="Old, People, Places"):
        read(workbook, sheet="Things")
    for title in ("Places", "Old"):
        assert read_local(workbook, Settings(target_sheet=title.lower()).reading("target")).nodes.to_list() == [title]


def test_a_workbooks_numbers_keep_their_digits(read, notes, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("C3", ["id", "a", "b", "c", "d"])
        sheet.write_column("D3", ["charge", 1.6e-19, 3.2e-12, 0.1 + 0.2, 1.23456789012345])
        sheet.write_column("E3", ["code", 1234567890123456789])
        sheet.write("C8", 7, book.add_format({"num_format": "000"}))
        sheet.write("D8", 7, book.add_format({"bold": True}))
    values = {row[0]: row[2] for row in read(tmp_path / "a.xlsx") if row[1] == "charge"}
    assert values == {"a": "1.6e-19", "b": "3.2e-12", "c": "0.3", "d": "1.23456789012345", "007": "7"}
    assert "spreadsheet rounded" in notes[0]
    with pytest.raises(InputError, match="row 5 has no id"):
        read(tmp_path / "a.xlsx", id_column="code")


def test_older_and_open_workbooks_give_the_same_values(read, save_ods, tmp_path):
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="dd/mm/yy")
    sheet = book.add_sheet("People")
    rows = [list(TYPED), ["007", "Böhm, Karl", "1894-08-28", 1234.5], ["NA", "NA", date(1901, 2, 3)]]
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell, *[day] * isinstance(cell, date))
    book.save(tmp_path / "a.xls")
    assert read(tmp_path / "a.xls") == read(save_ods("a.ods", rows)) == EXPECTED


@pytest.mark.parametrize(
    ("last", "is_kept"),
    [("Total,200,", True), ("Total,,", True), ("Total,3.5,Paris", True), ("Total,3.5,", False), ("Sum,$3.50,", False)],
)
def test_a_last_row_called_total_goes_only_if_it_holds_a_sum(save, last, is_kept):
    assert len(read_local(save("a.csv", f"id,sales,seat\nBP,1,London\nEni,2.5,Rome\n{last}\n")).nodes) == 2 + is_kept


@pytest.mark.parametrize("separator", "\t,;")
def test_padded_comments_stand_above_a_header_that_starts_like_one(read, save, separator):
    text = '# Countries||\n#||\n||\n"# Codes, old and new"||\n' * 20 + "#ISO|name|area\nNA|Namibia|\n"
    assert read(save("a.txt", text.replace("|", separator)), id_column="ISO") == {("NA", "name", "Namibia", STRING, "")}


@pytest.mark.parametrize(
    ("content", "is_value"),
    [
        ("term\nSea urchins\n", True),
        ("id\nSea urchins\n", True),
        ("doi\n10.1000/1\n", True),
        ("name,born\nKarl Böhm,1894\n", True),
        ("id\n1\n", False),
        ("nr,name\np1,Karl Böhm\n", False),
    ],
)
def test_ids_that_describe_their_rows_are_values_too(read, save, content, is_value):
    column, name = (line.split(",")[0] for line in content.splitlines())
    assert ((name, column, name, STRING, "") in read(save("a.csv", content), id_column=column)) == is_value


def test_rows_may_go_by_their_numbers(read, save):
    assert read(save("a.csv", "name\n\nOslo\n"), id_column="row number") == {("3", "name", "Oslo", STRING, "")}


TOWNS = pl.DataFrame(
    {
        "id": ["a", "b", "c"],
        "zip": ["007", "7", "SW1"],
        "People 2020": ["900", "1,000.5", "n/a"],
        "jobs": ["1000", "80", None],
        "date": ["28.08.1894", "03.02.1901", None],
        "port": ["TRUE", "FALSE", None],
        "tags": [["x", "y"], ["y"], []],
    }
)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("zip = '007'", "a"),
        ("ZIP = 7", "ab"),
        ("zip > 5 AND zip LIKE '0%' OR zip = 'SW1'", "ac"),
        ("zip IS NOT NULL AND jobs IS NULL", "c"),
        ('"People 2020" > 950', "b"),
        ("jobs > 99.5", "a"),
        ('"People 2020" = 1000.5', "b"),
        ("extract(year FROM date) = 1894", "a"),
        ("jobs IN (80, 81)", "b"),
        ('jobs > "People 2020"', "a"),
        ('abs(jobs - "People 2020") BETWEEN 99 AND 101', "a"),
        ("date > '1900-01-01'", "b"),
        ("date < DATE '1900-01-01'", "a"),
        ("port", "a"),
        ("port = false", "b"),
        ("tags = 'x' OR id = 'c'", "ac"),
        ("id <> 'zip'", "abc"),
    ],
)
def test_a_condition_chooses_rows(condition, kept):
    graph = read_graph(TOWNS, ReadOptions(where=condition))
    assert "".join(graph.nodes) == kept


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("1 = 1", "names no column"),
        ("zip = SW1", "'SW1', which is no column.*zip, People 2020"),
        ("jobs > 5000", "No row"),
        ("jobs > 5 zip", "Cannot use"),
        ("jobs + 1", "Cannot use"),
        ("?entity a <x>", "For a table it is SQL"),
        ("zip IN (SELECT zip FROM read_csv('other.csv'))", "not a query"),
        ("date > 1900", "compare a date"),
        ("area > 5", "which number '1,234'"),
    ],
)
def test_a_bad_condition_gets_a_message(condition, message):
    with pytest.raises(InputError, match=message):
        read_graph(TOWNS.with_columns(area=pl.Series(["1,234", "12", None])), ReadOptions(where=condition))


def test_columns_with_no_name(read, save):
    merged = read(save("a.csv", ",id,life,,name\n0,a,1894,1981,x\n"))
    assert {row[1:3] for row in merged} == {("life", "1894"), ("column 4", "1981"), ("name", "x")}
    assert read(save("r.csv", '"","n"\n"TP53","x"\n'), id_column="column 1") == {("TP53", "n", "x", STRING, "")}


def test_quotes_in_tsv(read, save, notes):
    text = 'id\tname\r\n1\t"Weird Al" Y.\r\n2\t5" disk\r\n3\t"two\r\n""lines"" here"\r\n'
    assert [row[2] for row in sorted(read(save("a.tsv", text)))] == ['"Weird Al" Y.', '5" disk', 'two\n"lines" here']
    assert notes == []
    read(save("b.tsv", 'id\tname\n1\t"Heroes\n2\t12"\n'))
    assert "row 2: a quoted cell takes in lines" in notes[0]


@pytest.mark.parametrize("title", ["", "People\n", "Exported,today\n\n", "sep=,\n"])
@pytest.mark.parametrize("table", ["name,born,city\na,b,c\n", ",name,born\n0,a,b\n"])
def test_the_header_of_a_table_with_no_ids_is_found(read, save, title, table):
    with pytest.raises(InputError, match=r"no column 'id'; it has .*'name', 'born'"):
        read(save("a.csv", title + table))


def test_frames_may_hold_lists_structs_and_gaps(read):
    frame = pl.DataFrame({"id": [1, 2], "tags": [["a", "b"], []], "at": [{"lat": 1.5}, None], "n": [float("nan"), 3.0]})
    assert {row[:3] for row in read(frame)} == {
        ("1", "tags", "a"),
        ("1", "tags", "b"),
        ("1", "at.lat", "1.5"),
        ("2", "n", "3"),
    }
    mixed = pd.DataFrame({"id": [1.0, 2.0], "value": [7, "seven"], 0: [None, None]})
    assert {row[:3] for row in read(mixed)} == {("1", "value", "7"), ("2", "value", "seven")}


def test_a_row_with_no_values_is_still_an_entity_and_parts_add_up(save, tmp_path):
    save("a.csv", "id,name\n_:1,\n")
    save("b.tsv", 'name\tid\n"Weird Al" Y.\t2\n')
    graph = read_local(tmp_path)
    assert graph.is_table
    assert graph.nodes.to_list() == ["2", "_:1"]
    assert graph.literals["text"].to_list() == ['"Weird Al" Y.']


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("12,5|1,234|n/a", "12.5|1.234|n/a"),
        ("NA|NA|NA|1,5", "NA|NA|NA|1.5"),
        ("Sept. 3, 1901|28. 8. 1894", "1901-09-03|1894-08-28"),
        ("1,234,567|1,234", "1234567|1234"),
        ("1.234.567|12.345", "1234567|12345"),
        ("1.234|007", "1.234|007"),
        ("−1,5|2", "-1.5|2"),
        ("912 345 678|913 345 678", "912 345 678|913 345 678"),
        ("1.2.3|1,2,3", "1.2.3|1,2,3"),
        ("13/02/2024|01/02/2024|unknown", "2024-02-13|2024-02-01|unknown"),
        ("2/13/2024 10:30|1/2/2024 9:05 PM", "2024-02-13T10:30:00|2024-01-02T21:05:00"),
        ("01.02.2024|03.04.2024", "2024-02-01|2024-04-03"),
        ("2024/1/2|2000-14-24", "2024-01-02|2000-14-24"),
    ],
)
def test_numbers_and_dates_get_one_spelling(read, notes, typed, expected):
    cells = typed.split("|")
    assert [row[2] for row in sorted(read(pl.DataFrame({"id": range(len(cells)), "value": cells})))] == expected.split(
        "|"
    )
    assert notes == []


@pytest.mark.parametrize(
    "typed",
    ["1,234|5", "1.234|567", "01/02/2024|03/04/2024", "13/01/2024|01/13/2024|1/2/2024", "8/28/94", "9.78045E+12"],
)
def test_a_column_with_two_readings_stays_as_typed_and_is_named(read, notes, typed):
    cells = typed.split("|")
    assert [row[2] for row in sorted(read(pl.DataFrame({"id": range(len(cells)), "value": cells})))] == cells
    assert "column 'value'" in notes[0]


def test_a_guessed_encoding_is_reported(read, save, notes):
    read(save("a.csv", CLEAN.encode("cp1252")))
    assert "'Böhm'" in notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("id,name\n", "no rows"),
        ("key,state\n1,OR\n2,ID\n3,WA\n", "no column 'id'; it has 'key', 'state'.*--source-id"),
        ("id,name\n1,a\n\n1,b\n", "'1' is used twice.*row 2.*row 4"),
        ("id,name\n1,a\n,b\n", "row 3 has no id"),
        ("id,name\n1.23457E+17,a\n", "spreadsheet rounded"),
        ("id,id\n1,2\n", "more than one 'id'"),
        ("id,name\n1,a\n2,Smith, J.\n", "row 3 has more cells"),
        ('id,name\n1,"open\n2,b\n', "quoted cell"),
        ("id,name,city\n1,a,b\n2,c,d\n3,e", "cut short"),
        ("id,name\nBöhm,a\n".encode("cp1252"), "not in UTF-8"),
    ],
)
def test_bad_tables_get_a_message(read, save, content, message):
    with pytest.raises(InputError, match=message):
        read(save("a.csv", content))


@pytest.mark.parametrize("extension", ["xlsx", "parquet"])
def test_damaged_binary_tables_get_a_message(read, save, extension):
    with pytest.raises(InputError, match=f"a.{extension} is not"):
        read(save(f"a.{extension}", CLEAN))


def test_another_column_may_name_the_rows(read, save):
    assert ("Böhm, Karl", "id", "007", STRING, "") in read(save("a.csv", CLEAN), id_column="Name")


def test_counts_of_days_are_named_since_their_epoch_is_unknown(read, notes):
    read(pl.DataFrame({"id": [1], "birth_date": [36526], "update count": [36526]}))
    assert len(notes) == 1
    assert "'birth_date'" in notes[0]


def test_control_characters_stay_in_their_cell(read, save):
    assert [row[2] for row in read(save("a.csv", "id,name\n1,a\0b\n"))] == ["a\0b"]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("odd", ["", ' "spaced{0}quote"', 'bare"quote', "one{0}too many"], ids=repr)
def test_a_large_regular_table_is_read_as_a_small_one_is(separator, odd, monkeypatch):
    cells = ["", '""', " padded ", '"a{0}b"', '"two\nlines"', '"say ""so"""', '"=""007"""', "NA", "é"]
    rows = [["id", "a", "b", "c"], *([str(n), cell, "x", cell] for n, cell in enumerate(cells)), [""] * 4]
    text = "\n".join(separator.join(row) for row in [*rows, ["last", odd, "y", ""]]).format(separator) + "\n\n"

    def read():
        grid = delimited.read_delimited("t", text.encode(), "tsv" if separator == "\t" else "csv", Progress()).grid
        found = Cells.of("t", None, *grid)
        return [column.to_list() for column in (found.row_numbers, *found.columns)]

    small = read()
    monkeypatch.setattr(delimited, "_WORTH_CHECKING", 0)
    assert read() == small
    assert (delimited._regular_rows(text, separator) is None) == bool(odd)
