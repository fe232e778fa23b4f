"""Every command encodes the files of its folder in one way."""

import json

from chalkfit.report.encoding import result_files


def test_excel_gets_its_mark_and_a_name_that_is_no_text_loses_no_results():
    name = b"caf\xe9".decode(errors="surrogateescape")  # as Python reads a file's name in another encoding
    files = result_files({"design": name}, {"a.csv": f"µM\n{name}\n"}, {"plan": {"svg": b"<svg/>"}})
    assert json.loads(files.pop("results.json")) == {"design": "caf?"}
    assert files == {"a.csv": b"\xef\xbb\xbf\xc2\xb5M\ncaf?\n", "figures/plan.svg": b"<svg/>"}
