"""Results print as tables, and stay ordinary records."""

import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

import chalkfit
from chalkfit.display.text import as_text

LINE = "data x, y\nb ~ Normal(0, 5)\ny ~ Normal(b * x, 0.3)"
DATA = {"x": [1, 2, 3, 1, 2, 3], "y": [0.8, 2.3, 2.9, 1.4, 1.7, 3.2], "well": list("AAABBB")}


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda _: chalkfit.explore(DATA), "6 rows, 3 columns"),
        (lambda _: chalkfit.suggest(5, 90, min=0), "LogNormal(5 to 90)"),
        (lambda _: chalkfit.predict(LINE, DATA, at="x=2"), "credible band"),
        (lambda _: chalkfit.predict(LINE, DATA, measured=[2.0]), "could have given the readings"),
        (lambda executor: chalkfit.fit(LINE, DATA, by="well", executor=executor), "both groups"),
    ],
    ids=["explore", "suggest", "predict", "unknowns", "groups"],
)
def test_a_result_prints_the_same_after_pickling(run, words, inline):
    result = run(inline)
    assert words in str(result)
    assert as_text(result) == str(result)
    copied = pickle.loads(pickle.dumps(result))
    assert type(copied) is type(result)
    assert str(copied) == str(result)
    assert copied.to_dict() == result.to_dict()


def test_another_process_prints_a_pickled_result():
    found = chalkfit.explore(DATA)
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    done = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(found), capture_output=True, check=True)
    assert done.stdout.decode().splitlines() == str(found).splitlines()


def test_a_changed_copy_still_prints():
    prediction = chalkfit.predict(LINE, DATA, at="x=2")
    assert str(replace(prediction, notes=("Mine.",))).endswith("Note: Mine.")
