import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_committed_page_is_what_the_records_give():
    generator = runpy.run_path(str(ROOT / "scripts" / "distribution_page.py"))
    committed = generator["PAGE"].read_text(encoding="utf-8")
    assert committed == generator["page"](), "Run python scripts/distribution_page.py"
    assert (ROOT / "docs" / generator["PICTURE"]).is_file()
