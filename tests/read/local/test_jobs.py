"""Every job takes the files that `link` takes."""

import pytest
import xlsxwriter

import kglink
from kglink.errors import InputError
from kglink.pipeline.schema import read_properties
from kglink.pipeline.vectors import read_vectors


def test_jobs_with_no_need_of_ids_find_the_sheet_and_the_header(tmp_path, save):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet("Read me").write_column("A1", ["About", "this file"])
        for title in ("one", "two"):
            sheet = book.add_worksheet(title)
            for number, row in enumerate([["Exported", "today"], [], ["name", "city", title], ["Ines", "Riga", "x"]]):
                sheet.write_row(number, 0, row)
    with pytest.raises(InputError, match=r"'one' and .*'two'"):
        kglink.match_schemas(path, path)
    found = kglink.match_schemas(path, path, source_sheet="one", target_sheet="two")
    assert (set(found.source.predicates), found.target.predicates[-1]) == ({"name", "city", "one"}, "two")
    assert read_vectors(save("v.csv", "Model\nid,x\na,1\n")).rows() == [("a", "1")]
    graphs = found.source, found.target
    assert len(read_properties(save("p.csv", "Checked\nsource,target\none,two\n"), *graphs)) == 1
