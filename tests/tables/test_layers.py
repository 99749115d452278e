import re

from tests.support import ROOT


def test_reading_knows_nothing_of_the_audit():
    files = list((ROOT / "service" / "tables" / "read").glob("*.py"))
    above = re.compile(r"swarmsift\.tables\.(audit|dataset|new_rows|format_1)")
    assert files
    assert [file.name for file in files if above.search(file.read_text(encoding="utf-8"))] == []
