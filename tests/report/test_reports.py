import csv
import io
import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from browser import engine, tab  # noqa: F401

import chalkfit
from chalkfit.report import fit_files, fit_html, result_html
from chalkfit.report.contents import FIT
from chalkfit.report.folder import require_usable
from chalkfit.report.methods import data_hash

EXAMPLES = Path(__file__).parents[2] / "examples"
TUBULIN = EXAMPLES / "tubulin/tubulin.model", EXAMPLES / "tubulin/tubulin.csv"
MEAN = "data y\nmu ~ Normal(0, 10)\ny ~ Normal(mu, 1)"


@pytest.fixture(scope="module")
def tubulin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tubulin")
    return chalkfit.fit(*TUBULIN, out=folder), folder


def headings(html):
    return re.findall("<h2>(.*)</h2>", html)


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_folder_holds_the_results_at_full_precision(tubulin):
    result, folder = tubulin
    names = {file.name for file in (folder / "figures").iterdir()}
    assert names == {f"{n}.{k}" for n in ("fit", "prior-posterior", "corner", "trace", "ranks") for k in ("svg", "png")}
    assert json.loads((folder / "results.json").read_bytes()) == result.to_dict() | {"data_sha256": data_hash(result)}
    phi = rows_of((folder / "estimates.csv").read_bytes())[0]
    assert (phi["name"], phi["unit"], float(phi["mean"])) == ("phi", "µm", result.estimates["phi"].mean)
    drawn = [float(row["gamma"]) for row in rows_of((folder / "draws.csv").read_bytes())]
    np.testing.assert_array_equal(drawn, result.draws["gamma"].ravel())
    assert len(rows_of((folder / "fitted.csv").read_bytes())) == result.rows.used


def test_asking_first_covers_every_file_of_a_fit(tubulin, tmp_path):
    for file in tubulin[1].rglob("[!.]*.*"):
        foreign = tmp_path / file.name / file.relative_to(tubulin[1])
        foreign.parent.mkdir(parents=True)
        foreign.write_text("mine")
        with pytest.raises(chalkfit.OptionError, match=file.name):
            require_usable(tmp_path / file.name, FIT)


def test_the_report_is_small_and_in_order(tubulin):
    result, folder = tubulin
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert len(html.encode()) < 2_000_000
    assert headings(html) == ["Estimates", "Fit", "Data", "Model", "Priors", "Posterior", "Checks", "Methods"]
    assert html.index(result.verdict) < html.index("<h2>")
    methods = html[html.index("<h2>Methods") :]
    assert all(part in methods for part in (chalkfit.__version__, "seed 1", data_hash(result)[:16], "Beta(2, 2)"))
    assert str(EXAMPLES) not in html


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_opens_with_no_errors_and_no_network(tubulin, tab, width):  # noqa: F811
    address = (tubulin[1] / "report.html").as_uri()
    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.page.goto(address)
    assert tab.errors == [] and set(tab.requests) <= {address} and not tab.overflows()
    assert tab.page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    above, below = (part.bounding_box() for part in tab.page.locator("mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]


def test_headers_levels_and_units_stay_text(tmp_path, tab):  # noqa: F811
    header, unit, levels = r"<img src=x> $\frac$", "=1+1 <b>$", ["_<i>$x^$", "</math><script>a()</script>"]
    model = f'data x = "{header}"\ndata g, y\na[g] ~ Normal(0, 5) unit "{unit}"\ny ~ Normal(a[g] * x, 1)'
    data = {header: [1, 2, 3, 4], "g": levels * 2, "y": [1, 2, 3, 5]}
    files = fit_files(chalkfit.fit(model, data, method="map"))
    (tmp_path / "report.html").write_bytes(files["report.html"])
    tab.page.goto((tmp_path / "report.html").as_uri())
    shown = tab.page.inner_text("main")
    assert all(text in shown for text in (header, unit, *levels))
    assert tab.page.locator("script, i, img[src=x]").count() == 0 and tab.errors == []
    assert {row["unit"] for row in rows_of(files["estimates.csv"])} == {f"'{unit}"}
    # Matplotlib notes each label as a comment. It would have refused this one as mathematics.
    assert levels[0] in unescape(files["figures/fit.svg"].decode())


def test_the_hash_follows_the_values_and_not_the_file(tmp_path):
    def digest(data):
        return data_hash(chalkfit.fit(MEAN, data, method="map"))

    (tmp_path / "data.csv").write_text("note;y\na;1,5\nb;2\nc;3\n")
    assert digest(tmp_path / "data.csv") == digest({"y": [1.5, 2, 3]}) != digest({"y": [1.5, 2, 3.0000001]})
    assert digest({"y": ["<1.5", 2, 3]}) != digest({"y": [1.5, 2, 3]})


def test_a_failed_fit_leads_with_its_failure():
    result = chalkfit.fit("data y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b, 1)", {"y": [1, 2, 3]})
    html = fit_html(result)
    assert html.index("Do not trust") < html.index("Failed: identifiability") < html.index("<h2>")
    assert "Posterior" not in headings(html) and "are not reliable" in html


def test_a_function_has_the_sections_that_apply():
    def log_posterior(values):
        (mu,) = values
        return -0.5 * (mu - 3) ** 2 if mu < 100 else -np.inf

    html = fit_html(chalkfit.fit_function(log_posterior, ["mu"], [1.0], method="map"))
    assert headings(html) == ["Estimates", "Model", "Posterior", "Checks", "Methods"]
    assert "mu &lt; 100" in html and "Python function" in html


def test_a_notebook_gets_the_verdict_and_the_table(tubulin):
    html = result_html(tubulin[0])
    assert tubulin[0].verdict in html and "<table" in html and "phi = " in html and "<img" not in html


def test_priors_and_comparisons_have_reports_and_pdf_is_on_request(tmp_path, tubulin):
    chalkfit.priors(*TUBULIN, out=tmp_path)
    assert {file.stem for file in tmp_path.glob("figures/*")} == {"priors", "derived", "prior-curves", "prior-ecdfs"}
    assert float(rows_of((tmp_path / "priors.csv").read_bytes())[0]["median"]) == pytest.approx(20)

    constant, folder = chalkfit.fit(EXAMPLES / "spindle/spindle.model", TUBULIN[1]), tmp_path / "compare"
    compared = chalkfit.compare({"constant": constant, "tubulin": tubulin[0]}, out=folder, pdf=True)
    assert {file.name for file in folder.glob("figures/*.pdf")} == {"comparison.pdf", "fit.pdf", "fit-2.pdf"}
    assert [row["model"] for row in rows_of((folder / "comparison.csv").read_bytes())] == ["tubulin", "constant"]
    assert compared.verdict in unescape((folder / "report.html").read_text(encoding="utf-8"))
