import subprocess
import sys

import pytest

import chalkfit


def modules_after(code):
    script = f"import chalkfit, sys\ntry: {code}\nexcept chalkfit.ModelError: pass\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_a_syntax_error_is_found_before_inference_is_imported():
    loaded = modules_after("chalkfit.fit('a ~ Normal(0, 1', 'none.csv')")
    assert "lark" in loaded and not loaded & {"stanli", "scipy", "chalkfit.posterior", "chalkfit.inference"}


def test_a_default_fit_imports_none_of_the_other_routes(examples):
    loaded = modules_after("chalkfit.fit('tubulin.model', 'tubulin.csv')")
    others = {"threadpoolctl", "xarray", "chalkfit.storage", "chalkfit.report", "chalkfit.inference.sources.opaque"}
    assert "stanli" in loaded and not loaded & others


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheduler": "tcp://127.0.0.1:1"}, "Add --by"),
        ({"pdf": True}, "Add --out"),
        ({"by": "g", "pdf": True}, "Add --out"),
        ({"model": "results/fit.chalkfit"}, "is a saved fit"),
        ({"data": None}, "data are missing"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    with pytest.raises(chalkfit.OptionError, match=message):
        chalkfit.fit(**{"model": "data y\nm ~ Flat()\ny ~ Normal(m, 1)", "data": {"y": [1]}} | options)
