"""The workbench reads wide, stacked and joined tables as the command does."""

import json
import zipfile
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
from browser import engine, tab  # noqa: F401
from support import typed
from workbench.job_actions import events, run_shown

from chalkfit.language import parse_model
from chalkfit.workbench import serving
from chalkfit.workbench.jobs import fits, reading
from chalkfit.workbench.jobs.command import Commands, folder_of_copies
from chalkfit.workbench.requests import JobKind
from chalkfit.workbench.work import DataFile, Inputs

WELLS = 'data y = columns("A1" to "A3") by well\nmu ~ Normal(0, 100)\ny ~ Normal(mu, 1)\n'
STRAINS = "data strain\n" + WELLS.replace("mu", "mu[strain]")
READS = b"Reader,simulated\n\nGreen\nt,0,1\nA1,91,93\nA2,94,96\nA3,97,99\n\nDensity\nt,0,1\nA1,1,3\nA2,4,6\nA3,7,9\n"
MAP = b"well,strain\nA01,wild\nA02,wild\nA03,mutant\n"
PLATE = b"t,A1,A2,A3\n0,1,4,7\n1,3,6,9\n"


def test_a_table_is_chosen_and_a_map_joined_on_the_page(page, tab, command, tmp_path, monkeypatch):  # noqa: F811
    from workbench.page_actions import confirm_uses, download_bytes, estimates, expect, open_data, shown_command

    open_data(page, READS, "reads.csv")
    page.get_by_text("Layout, rows and missing cells").click()
    page.get_by_label("Headers run down the first column").check()
    page.fill("#text", WELLS)
    expect(page.locator("#mirror .is-keyword")).to_contain_text(["data", "columns", "to", "by"])
    expect(page.locator("#data-problem")).to_contain_text("Choose one")
    assert len(page.inner_text("#data-problem").splitlines()) == 3
    page.locator("#tables").get_by_role("button", name="Density").click()
    expect(page.locator("#view-data .body:not(.stale) .account")).to_contain_text("into 6 rows")
    expect(page.locator("#tables button")).to_have_count(2)

    page.set_input_files("#further-input", {"name": "map.csv", "mimeType": "text/csv", "buffer": MAP})
    confirm_uses(page, ["join"])
    page.fill("#text", STRAINS)
    expect(page.locator("#view-data .body:not(.stale) .columns")).to_contain_text("wild (4) and mutant (2)")
    page.reload()
    expect(estimates(page)).to_contain_text("mu[wild] = 3.50 ± 0.50")
    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()

    monkeypatch.chdir(tmp_path)
    for label in ("Download the model", "Download the data"):
        name, content = download_bytes(page, label)
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(name) as archive:
        archive.extractall()
    assert "mu[wild] = 3.50 ± 0.50" in command(*typed(shown_command(page).inner_text())[1:]).stdout

    page.get_by_role("button", name="Remove map.csv").click()
    expect(page.locator("#model-problem")).to_contain_text('no column "strain"')
    page.get_by_role("button", name="History…").click()
    page.locator("#history-list input").nth(1).check()
    expect(page.locator("#history-data")).to_contain_text("transposed, joined with map.csv")
    page.get_by_role("button", name="Use it with its data").click()
    expect(estimates(page)).to_contain_text("mu[wild] = 3.50 ± 0.50")


def test_the_data_tab_has_the_models_table_and_a_template_the_files():
    inputs = Inputs(data=DataFile("both.csv", PLATE + b"\nx,z\n" + b"".join(b"%d,%d\n" % (n, n * n) for n in range(9))))

    def headers(text):
        found = events(JobKind.DATA, replace(inputs, text=text), "headers")
        return set(found["data"]["preview"]["headers"]), {column["header"] for column in found["headers"]}

    assert headers("") == headers(WELLS + "(") == ({"x", "z"}, {"x", "z"})
    assert headers(WELLS) == ({"t", "well", "y"}, {"t", "A1", "A2", "A3"})
    draft = events(JobKind.TEMPLATE, replace(inputs, text=WELLS), "template", template="distribution", y="A2")
    assert 'data y = "A2"' in draft["template"]["text"]


def test_the_tables_on_offer_are_those_that_the_message_lists():
    others = b"".join(b"p%d,q\n1,2\n3,4\n\n" % number for number in range(15))
    inputs = Inputs(WELLS, data=DataFile("many.csv", others + b"Green\n" + PLATE + b"\nRed\n" + PLATE))
    choices = events(JobKind.DATA, inputs, "tables")["tables"]["choices"]
    assert [(one["title"], one["range"]) for one in choices] == [("Green", "A62:D64"), ("Red", "A67:D69")]


def test_a_map_that_cannot_be_joined_yet_does_not_hide_the_data():
    inputs = Inputs(data=DataFile("plate.csv", PLATE), join=(DataFile("map.csv", MAP),))
    found = events(JobKind.DATA, inputs, "data")
    assert "will be joined once the wells are stacked" in found["note"] and "obstacle" not in found
    assert (found["data"]["size"], found["data"]["is_provisional"]) == ("2 rows", True)
    found = events(JobKind.DATA, replace(inputs, data=DataFile("long.csv", b"x,y\n1,2\n2,5\n")), "data")
    assert "map.csv cannot be joined" in found["obstacle"]["message"]


def test_a_template_stacks_a_plate_and_uses_its_map():
    rows = b"".join(b"%d,%d,%d,%d\n" % (t, 2 * t + t % 2, 2 * t + t % 3, 5 * t + t % 2) for t in range(8))
    inputs = Inputs(data=DataFile("plate.csv", b"time,A1,A2,A3\n" + rows), join=(DataFile("map.csv", MAP),))
    text = events(JobKind.TEMPLATE, inputs, "template", template="line")["template"]["text"]
    assert 'columns("A1", "A2", "A3") by well' in text and '"strain"' in text


def test_only_an_edit_of_the_data_lines_reads_the_file_again(monkeypatch):
    read_table, reads = reading.read_table, []
    monkeypatch.setattr(
        reading, "read_table", lambda file, **options: reads.append(file) or read_table(file, **options)
    )
    inputs = Inputs(data=DataFile("counted.csv", PLATE), join=(DataFile("map.csv", MAP),))
    for text in (WELLS, WELLS + "(", "# later\n" + WELLS.replace("mu", "mu[well]"), WELLS + "(("):
        events(JobKind.DATA, replace(inputs, text=text), "headers")
    events(JobKind.PRIORS, replace(inputs, text=WELLS), "priors")
    assert len(reads) == 4  # each file with the model, and without
    assert events(JobKind.DATA, replace(inputs, text=WELLS.replace("A3", "A2")), "data")["data"]["size"] == "4 rows"

    keys = [
        reading.reading_key(parse_model(text))
        for text in (WELLS, "# later\n" + WELLS.replace("100", "5"), WELLS.replace("A3", "A2"))
    ]
    assert keys[0] == keys[1] != keys[2]


def test_showing_one_of_several_files_reads_none_of_them_again(monkeypatch):
    read_table, reads = reading.read_table, []
    monkeypatch.setattr(
        reading, "read_table", lambda file, **options: reads.append(file.name) or read_table(file, **options)
    )
    inputs = Inputs(WELLS, data=DataFile("one.csv", PLATE), stacked=(DataFile("two.csv", PLATE + b"2,2,5,8\n"),))
    for _ in range(2):
        events(JobKind.DATA, inputs, "data")
        assert events(JobKind.CELLS, inputs, "cells", file=1)["cells"]["size"] == (4, 4)
    assert reads == ["one.csv", "two.csv"]


def test_the_tables_of_a_prism_file_are_its_sheets():
    tables = "".join(
        f'<Table ID="{name}" XFormat="none" TableType="OneWay"><Title>{name}</Title><YColumn Subcolumns="1">'
        f"<Title>{header}</Title><Subcolumn>{'<d>1</d><d>2</d>' * size}</Subcolumn></YColumn></Table>"
        for name, header, size in [("Large", "z", 3), ("Small", "y", 1)]
    )
    content = f'<?xml version="1.0"?><GraphPadPrismFile PrismXMLVersion="5.00">{tables}</GraphPadPrismFile>'
    inputs = Inputs("data y\nmu ~ Normal(0, 9)\ny ~ Normal(mu, 1)", data=DataFile("two.pzfx", content.encode()))
    found = events(JobKind.DATA, inputs, "tables")
    assert (found["sheets"], found["tables"]["sheet"]) == (["Large", "Small"], "Small")


def test_stacked_files_keep_their_names_in_the_command_and_its_copies(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.model").write_text("data file\n" + WELLS.replace("mu", "mu[file]"))
    (tmp_path / "map.csv").write_bytes(MAP)
    for day, content in {"day1": PLATE, "day2": PLATE.replace(b"9", b"15")}.items():
        (tmp_path / day).mkdir()
        (tmp_path / day / "plate.csv").write_bytes(content)
    started = []
    stopped = SimpleNamespace(address="", thread=SimpleNamespace(is_alive=lambda: False))
    monkeypatch.setattr(serving, "running", lambda *given: started.extend(given) or nullcontext(stopped))
    arguments = ["m.model", "day1/plate.csv", "day2/plate.csv", "--join", "map.csv", "--range", "A1:D3"]
    assert command("serve", *arguments, "--no-browser").exit_code == 0
    work, _, originals = started
    inputs = work.inputs

    def printed(*words):
        return json.loads(command(*words, "--json").stdout)

    direct = printed("fit", *arguments)
    assert list(direct["estimates"]) == ["mu[day1/plate]", "mu[day2/plate]"]
    fitted = fits.fitted(inputs)
    assert fitted.to_dict()["estimates"] == direct["estimates"]
    assert (fitted.selection.range, fitted.selection.join) == ("A1:D3", ("map.csv",))
    assert Commands(originals).fit(inputs).to_dict()["copies"] == []

    (tmp_path / "map.csv").unlink()
    shown = Commands(originals).fit(inputs).to_dict()
    assert [copy["name"][-4:] for copy in shown["copies"]] == [".zip"]
    assert json.loads(run_shown(command, shown, work, "--json"))["estimates"] == direct["estimates"]


def test_the_copy_of_one_file_keeps_its_name_if_the_model_reads_that():
    inputs = Inputs("data file\n" + WELLS.replace("mu", "mu[file]"), data=DataFile("monday.csv", PLATE))
    assert typed(events(JobKind.FIT, inputs, "fit")["fit"]["command"]["lines"][0])[-1].endswith("/monday.csv")


@pytest.mark.parametrize("name", ["../../up.csv", "/up.csv", "C:\\..\\up.csv"])
def test_a_copy_stays_in_its_folder(name):
    (path,) = folder_of_copies(Inputs(data=DataFile(name, PLATE)))
    assert path.split("/")[1:] == ["data", "up.csv"]
