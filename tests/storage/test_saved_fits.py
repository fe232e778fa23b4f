import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import chalkfit
from chalkfit.storage import archive, fit_bytes, is_saved_fit, read_fit

MODEL = """data batch, y = "Signal (µM)"
m[batch] ~ Normal(0, 5) unit "µM"
s ~ LogNormal(-1, 1)
gap = m["007"] - m["'=B"]
y ~ Normal(m[batch], s)
"""
# Simulated. The decimal commas can be told from thousands only with the help of a row that is not selected.
TABLE = """# a comment
batch;Signal (µM);day;patient
007;1,210;1;secret name
007;0,950;1;x
007;lost;1;x
007;1,400;1;x
''=B;<0,300;1;x
''=B;0,450;1;x
''=B;0,610;1;x
''=B;77,5;2;x
''=B;0,380;1;x
"""


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "signal.csv"
    file.write_text(TABLE, encoding="utf-8")
    return chalkfit.fit(MODEL, file, where="day == 1", missing="lost", level=0.9, seed=7, method="mcmc")


def rewritten(content, **changes):
    """The archive with some members changed by a function, or left out where that returns None."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            if (member := changes.get(name.partition(".")[0], bytes)(old.read(name))) is not None:
                new.writestr(name, member)
    return file.getvalue()


def with_keys(**keys):
    return lambda text: json.dumps(json.loads(text) | keys)


def test_a_fit_comes_back_whole(fitted, tmp_path):
    loaded = chalkfit.load(fitted.save(tmp_path / "new" / "a.chalkfit"))
    assert loaded.to_dict() == fitted.to_dict()
    assert repr(loaded) == repr(fitted)
    assert (loaded.selection.where, loaded.selection.missing) == ("day == 1", ("lost",))
    np.testing.assert_equal(dict(loaded.draws), dict(fitted.draws))
    np.testing.assert_equal(dict(loaded.sampler_statistics), dict(fitted.sampler_statistics))
    draws = fitted.parameter_draws()[:20]
    np.testing.assert_equal(loaded.bound.pointwise_log_likelihood(draws), fitted.bound.pointwise_log_likelihood(draws))
    assert fit_bytes(loaded) == fit_bytes(fitted)


def test_the_data_keep_their_spelling_limits_gaps_and_row_numbers(fitted):
    table = read_fit(fit_bytes(fitted)).bound.table
    signal = table.column("Signal (µM)")
    assert set(table.column("batch").labels()) == {"007", "'=B"}
    np.testing.assert_equal(signal.measurements()[0], [1.21, 0.95, np.nan, 1.4, 0.3, 0.45, 0.61, 0.38])
    assert signal.measurements()[1].tolist() == [0, 0, 0, 0, -1, 0, 0, 0]
    assert signal.place(7).endswith('signal.csv, row 11, column "Signal (µM)"')


def test_columns_that_the_model_does_not_use_stay_out(fitted):
    with zipfile.ZipFile(io.BytesIO(fit_bytes(fitted))) as saved:
        assert not any(b"secret" in saved.read(name) for name in saved.namelist())


@pytest.mark.parametrize("method", ["map", "grid", "exact"])
def test_every_method_comes_back(method):
    fit = chalkfit.fit("data k\np ~ Beta(1, 1)\nk ~ Binomial(10, p)", {"k": [3, 4]}, method=method)
    loaded = read_fit(fit_bytes(fit))
    assert loaded.to_dict() == fit.to_dict()
    assert (loaded.grid is not None) == (method == "grid")
    if loaded.grid:
        np.testing.assert_equal(vars(loaded.grid), vars(fit.grid))


def test_a_fit_saved_in_format_1_still_loads():
    """The file holds the fit above, cut to 40 draws a chain. Never write it again: add one for a new format."""
    fit = chalkfit.load(Path(__file__).with_name("format-1.chalkfit"))
    assert list(fit.estimates) == ["m[007]", "m['=B]", "s", "gap"]
    assert (fit.rows.used, fit.rows.dropped, fit.rows.censored_left) == (7, 1, 1)
    assert (fit.estimates["gap"].mean, fit.estimates["gap"].sd) == pytest.approx((0.79, 0.23), abs=0.005)
    # Today's model, bound to the saved data, gives the saved draws the log density that they had then.
    parameters = fit.parameter_draws()
    np.testing.assert_allclose(fit.bound.with_derived(parameters)[:, -1], fit.draws["gap"].ravel())
    density = fit.bound.pointwise_log_likelihood(parameters)["y"].sum(axis=1)
    density += sum(fit.bound.log_priors(parameters).values()) + np.log(fit.draws["s"].ravel())
    assert np.ptp(density - fit.sampler_statistics["lp"].ravel()) < 1e-8


def test_a_released_fit_whose_gaussian_warned_is_trusted_and_marked():
    fit = chalkfit.load(Path(__file__).with_name("format-1.chalkfit"))
    assert (fit.checks["gaussian"].status, fit.status) == ("warn", "ok")
    assert [line.split()[0] for line in str(fit).splitlines() if line.endswith("*")] == ["s"]


def test_keys_of_a_later_release_are_passed_over(fitted):
    later = with_keys(extra=1, rows={"used": 7, "dropped": 1, "censored_left": 1, "weighted": 0})
    assert read_fit(rewritten(fit_bytes(fitted), fit=later)).to_dict() == fitted.to_dict()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fit": with_keys(format_version=2, chalkfit_version="9.0")}, "saved by chalkfit 9.0.*Install that version"),
        ({"fit": lambda _: None}, "not a saved fit"),
        ({"fit": lambda text: text[:-9]}, "damaged"),
        ({"fit": with_keys(estimates={"s": {"mean": "<b>"}})}, "damaged.*<b>"),
        ({"fit": with_keys(checks={"modes": {"status": "fine", "message": ""}})}, "damaged.*fine"),
        ({"fit": with_keys(draws=["a", "b", "c", "d"])}, "damaged.*same quantities"),
        ({"model": lambda text: text.replace(b"gap", b"gulf")}, "damaged.*same quantities"),
        ({"model": lambda text: text[:-3]}, "damaged"),
        ({"draws": lambda _: None}, "damaged.*draws.npy"),
        ({"draws": lambda array: array[:-8]}, "damaged.*draws.npy"),
        ({"draws": lambda _: npy(np.full((4, 1, 1), print, object))}, "damaged.*array of numbers"),
    ],
)
def test_a_wrong_file_is_refused(fitted, changes, message):
    with pytest.raises(chalkfit.DataError, match=message):
        read_fit(rewritten(fit_bytes(fitted), **changes))


def test_a_changed_byte_is_noticed_or_harmless(fitted):
    content = fit_bytes(fitted)
    for place in [*range(0, len(content), len(content) // 40), *range(len(content) - 700, len(content), 11)]:
        changed = bytearray(content)
        changed[place] ^= 0x55
        try:
            assert fit_bytes(read_fit(bytes(changed))) == content
        except chalkfit.DataError as error:
            assert "The file" in str(error)
    with pytest.raises(chalkfit.DataError, match="damaged"):
        read_fit(content[: len(content) // 2])


def test_an_oversized_archive_is_refused(fitted, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 10_000)
    with pytest.raises(chalkfit.DataError, match="unpacks to more"):
        read_fit(fit_bytes(fitted))


def test_saving_replaces_only_a_saved_fit(fitted, tmp_path):
    fitted.save(fitted.save(tmp_path / "fit.chalkfit"))
    assert is_saved_fit(tmp_path) and chalkfit.load(tmp_path).seed == 7
    (notes := tmp_path / "notes.chalkfit").write_text("mine")
    with pytest.raises(chalkfit.OptionError, match="Nothing was overwritten"):
        fitted.save(notes)
    assert notes.read_text() == "mine"
    with pytest.raises(chalkfit.DataError, match="not a saved fit"):
        chalkfit.load(notes)
    with pytest.raises(chalkfit.DataError, match=r"Did you mean 'fit\.chalkfit'"):
        chalkfit.load(tmp_path / "fit.chalkfti")
    assert not any(map(is_saved_fit, [MODEL, "a\0b", "x" * 5000, None, __file__]))


def test_an_interrupted_save_leaves_the_earlier_file(fitted, tmp_path, fill_disk):
    earlier = fitted.save(tmp_path / "a.chalkfit").read_bytes()
    fill_disk()
    with pytest.raises(chalkfit.OptionError, match="No space"):
        fitted.save(tmp_path / "a.chalkfit")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
