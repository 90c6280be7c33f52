"""Input past a limit is refused, in a process with a cap on its memory and on its time for each file."""

import gzip
import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

from kglink.core.vocabulary import RDF

READ_UNDER_CAPS = """
import json, resource, sys, time
from kglink.core.errors import InputError
from kglink.io.read.local import read_local
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
for path in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10, resource.RLIM_INFINITY))
    try:
        print(json.dumps(f"read {len(read_local(path))}"), flush=True)
    except InputError as error:
        print(json.dumps(str(error)), flush=True)
"""


def xml(body, entities=""):
    return f'<!DOCTYPE r [{entities}]><r:RDF xmlns:r="{RDF}" xmlns="a:"><r:Description>{body}</r:Description></r:RDF>'


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_input_past_a_limit_is_refused(save, save_ods, tmp_path):
    huge, deep = "x" * 18 * 2**20, 100_000
    prefix = "a:" + "x" * 300_000
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    cases = {
        "long.ttl": (f'<a:s> <a:p> "{huge}" .', "16 MB"),
        "long.nt": (f'<a:s> <a:p> "{huge}" .\n', "16 MB"),
        "long.rdf": (xml(f"<p>{huge}</p>"), "16 MB"),
        "long.jsonld": (json.dumps({"a:p": huge}), "16 MB"),
        "long.trix": (xml(f"<p>{huge}</p>"), "16 MB"),
        "long.csv": (f"id,text\n1,{huge}\n", "16 MB"),
        "deep.nt": ("<a:s> <a:p> <<( " * deep + "<a:s> <a:p> <a:o>" + " )>>" * deep + " .\n", "200 levels"),
        "deep.rdf": (xml('<p r:parseType="Resource">' * deep + "</p>" * deep), "200 levels"),
        "deep.jsonld": ('{"a:p":' * deep + "1" + "}" * deep, "200 levels"),
        "fairly-deep.jsonld": ('{"a:p":' * 300 + "1" + "}" * 300, "200 levels"),
        "allowed.jsonld": ('{"a:p":' * 199 + "1" + "}" * 199, "read 199"),
        "allowed.ttl": ("<a:s> <a:p> " + "[ <a:p> " * deep + "1" + "]" * deep + ".", f"read {deep + 1}"),
        "allowed.trig": ("<a:s> <a:p> " + "(" * deep + ")" * deep + ".", f"read {2 * deep - 1}"),
        "quoted.ttl": ("<< " * 20_000 + "<a:s>" + " <a:p> <a:o> >>" * 20_000 + " <a:p> 1 .", "read 20001"),
        "formulas.n3": ("<a:s> <a:p> { " * 20_000 + " }" * 20_000 + " .", "read 1"),
        "laughs.rdf": (xml("<p>&e12;</p>", laughs), "100,000 characters"),
        "laughs.trix": (xml("<p>&e12;</p>", laughs), "100,000 characters"),
        "echoes.rdf": (xml("<p>" + "&e;" * deep + "</p>", f'<!ENTITY e "{"x" * 90_000}">'), "amplification"),
        "bomb.ttl.gz": (gzip.compress(b" " * 2**24) * 600, "500 times"),
        "bomb.csv.gz": (gzip.compress(b" " * 2**24) * 600, "500 times"),
        "wide.csv": ("id,a\n" + "1,2\n" * 4000 + "," * 1_000_000 + "x\n", "columns"),
        "stray.csv": ("id,a\n" + "1,2\n" * 200_000 + "," * 19_000 + "x\n", "stray cells"),
        "far.csv": ("id,a\n1,2\n" + "\n" * 1_000_000 + "2" + "," * 49 + "\n", "read 1"),
        "prefix.ttl": (f"@prefix p: <{prefix}> ." + "p:a p:b p:c ." * 20_000, "50 times"),
        "prefix.rdf": (xml("<p>1</p>" * 20_000).replace('"a:"', f'"{prefix}"'), "50 times"),
        "prefix.obo": (f"idspace: P {prefix}\n" + "[Term]\nid: P:1\n" * 20_000, "50 times"),
        "prefix.jsonld": (json.dumps({"@context": {"p": prefix}, "p:a": [1] * 20_000}), "50 times"),
        "subject.jsonld": (json.dumps({"@id": prefix, "a:p": [1] * 20_000}), "50 times"),
        "deep.json": ('{"a":' * 300 + "1" + "}" * 300, "200 levels"),
        "sparse.json": (json.dumps([{f"key {n}": 1} for n in range(19_000)]), "nearly all empty"),
    }
    expected = {save(name, content): message for name, (content, message) in cases.items()}
    for cell, message in {"XFD1048576": "stray cells", "AX1000000": "stray cells", "B1000000": "row 1000000 "}.items():
        with xlsxwriter.Workbook(tmp_path / f"{cell}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row("A1", ["id", "name"])
            sheet.write(cell, "x")
        expected[tmp_path / f"{cell}.xlsx"] = message
    expected[save_ods("stray.ods", [["id"], 1_000_000, ["x"] * 50])] = "stray cells"
    for name in ("bomb.zip", "bomb.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.ttl", b" " * 2**26 + b" " * 2**24)
        expected[tmp_path / name] = "500 times"
    pl.select(id=pl.repeat(True, 10**8)).write_parquet(tmp_path / "bomb.parquet", row_group_size=10**8)
    expected[tmp_path / "bomb.parquet"] = "500 times"
    run = subprocess.run([sys.executable, "-c", READ_UNDER_CAPS, *expected], capture_output=True, text=True)
    answers = dict(zip(expected, map(json.loads, run.stdout.splitlines()), strict=False))
    assert {path.name: answers.get(path) for path, text in expected.items() if text not in answers.get(path, "")} == {}
