"""The Python example of the architecture page runs as it is printed."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_stages_can_be_called_alone(monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    monkeypatch.chdir(ROOT / "kglink/demo")
    names = {}
    exec(example, names)
    assert len(names["similarities"]) == len(names["pairs"])
    assert names["similarities"].max() == 1
