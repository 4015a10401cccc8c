import runpy
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_settings_reference_is_current():
    page = runpy.run_path(str(DOCS / "make_reference.py"))["page"]()
    written = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert written == page, "run: python docs/make_reference.py"
