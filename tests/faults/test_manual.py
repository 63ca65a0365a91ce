import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]


def test_each_test_that_the_manual_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (REPOSITORY / "docs/faults.md").read_text("utf-8")))
    code = "".join(file.read_text("utf-8") for file in REPOSITORY.glob("tests/**/test_*.py"))
    assert named
    assert not named - set(re.findall(r"^def (\w+)", code, re.MULTILINE))
