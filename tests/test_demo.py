from kglink.core.text.normalize import local_names
from kglink.demo import run_demo

# Catalogue record = encyclopedia entry.
SAME = """
a01=e247 a02=e284 a03=e232 a05=e217 a06=e254 a07=e291 a08=e239 a09=e276 a10=e224 a11=e261 a12=e298 a13=e246 a14=e283
a15=e231 a16=e268 a17=e216 a18=e253 b01=e223 b02=e260 b04=e245 b05=e282 b07=e267 b09=e252 b10=e289 b11=e237 b12=e274
b13=e222 b15=e296 b16=e244 b17=e281 b18=e229 b19=e266 b20=e214 b21=e251 b22=e288 b24=e273
"""


def test_the_links_are_right_and_answer_the_question():
    demo = run_demo()
    links = demo.result.to_polars()
    found = set(local_names(links["source"]) + "=" + local_names(links["target"]))
    assert found <= set(SAME.split())
    assert len(found) >= 0.8 * len(SAME.split())
    assert ["Dracula", "Abraham Stoker", "Dublin"] in [answer[1:] for answer in demo.answers]


def test_the_command_shows_the_answers_and_writes_nothing(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = run("demo")
    assert status == 0
    assert "Treasure Island" in out.partition("ORDER BY")[2]
    assert not list(tmp_path.iterdir())
