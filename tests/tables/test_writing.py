import csv
import io
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import read_bytes

from chalkfit.tables import csv_text

FORMULAS = ["=1+1", "+drug", "-drug", "@SUM(A1)", "a;=1+1", "a,=1+1", 'a;"=1', "'=1", "-1+1", "-"]


def test_numbers_come_back_exactly():
    values = np.random.default_rng(1).standard_normal(200) * 10.0 ** np.arange(-100, 100)
    text = csv_text({"a": values, "b": [-1.234, None, np.nan, np.int64(-3)]}, ["made here", "two\nlines"])
    assert text.startswith("# made here\n# two\n# lines\na,b\n")
    table = read_bytes(text.encode(), "out.csv")
    assert_array_equal(table.column("a").numbers(), values)
    assert_array_equal(table.column("b").numbers()[:5], [-1.234, np.nan, np.nan, -3, np.nan])


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula(separator):
    text = csv_text({"=head": [*FORMULAS, "\t=1", "a\n=1"], "y": range(12)}, [*FORMULAS, "a\t=1", "a\r=1"])
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if re.match(r"\s*[=+\-@]", cell)]


@pytest.mark.parametrize("name", [*FORMULAS, "# of cells", "a[1,2]", 'say "a"', "a;b", "two words", "σ₀"])
def test_text_comes_back(name):
    table = read_bytes(csv_text({name: [name, "b"], "y": [1, 2]}, ["a comment"]).encode(), "out.csv")
    assert table.headers == (name, "y")
    assert list(table.column(name).labels()) == [name, "b"]
    assert read_bytes(csv_text({name: [1.5, 2]}).encode(), "out.csv").headers == (name,)
