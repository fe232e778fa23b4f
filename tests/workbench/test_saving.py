"""A piece of work as one file."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from workbench.job_actions import events

import chalkfit
from chalkfit.api.data import DataOptions
from chalkfit.workbench import saving
from chalkfit.workbench.requests import JobKind
from chalkfit.workbench.saving import pack_work, unpack_work, zipped
from chalkfit.workbench.starting import work_from
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork, Pin

# Saved in format version 1. It must open in every later release, and is never written again.
FIRST_VERSION = Path(__file__).with_name("version_1.chalkwork")

INPUTS = Inputs(
    text='# Simulated, in µm\ndata y = columns("A1", "A2") by well\nmu ~ Normal(0, 100)\ny ~ Normal(mu, 1)\n',
    name="wells.model",
    data=DataFile("day1/plate.csv", b"t,0,1,2\nA1,1,3,-9\nA2,4,6,5\n"),
    stacked=(DataFile("../plate.csv", b"t,0,1,2\nA1,2,2,50\nA2,5,5,5\n"),),
    join=(DataFile("map.csv", b"well,strain\nA1,wild\nA2,mutant\n", "A1:B3"),),
    range="A1:D3",
    transpose=True,
    missing=("-9",),
    where="y < 40",
    by="strain",
    group="wild",
    method="exact",
    level=0.9,
    seed=7,
)
FORMS = {
    "plot": {"size": "85"},
    "compare": {},
    "unknowns": {"question": "table", "unknowns": DataFile("samples.csv", b"y\n3\n"), "sample": ("a", "b")},
    "plan": {"goal": "10%"},
}
WORK = PieceOfWork(INPUTS, (Pin("earlier", replace(INPUTS, data=DataFile("old.csv", b"y\n1\n"), stacked=())),), FORMS)


def test_all_of_it_comes_back_and_no_member_leads_out_of_its_folder():
    packed = pack_work(WORK)
    assert unpack_work(packed, "mine") == WORK
    assert not any(".." in name for name in zipfile.ZipFile(io.BytesIO(packed)).namelist())


def test_the_first_version_opens_whole_when_the_workbench_is_started_with_it():
    work, _ = work_from(FIRST_VERSION, None, DataOptions())
    assert work == WORK
    assert events(JobKind.GROUP, work, "group")["group"]["estimates"]["rows"][0][0] == "mu = 2.00 ± 0.50"
    with pytest.raises(chalkfit.OptionError, match="Give it alone"):
        work_from(FIRST_VERSION, None, DataOptions(where="y > 0"))


def changed(change):
    with zipfile.ZipFile(FIRST_VERSION) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["work.json"])
    change(manifest)
    return zipped(members | {"work.json": json.dumps(manifest).encode()})


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"y\n1\n", "is not a piece of work"),
        (FIRST_VERSION.read_bytes()[:-40], "damaged"),
        (zipped({"fit.json": b"{}"}), "is not a piece of work"),
        (changed(lambda manifest: manifest["files"].pop()), "damaged"),
        (changed(lambda manifest: manifest["work"].update(text=5)), "damaged"),
        (changed(lambda manifest: manifest.update(version=2)), "a later version"),
    ],
    ids=["text", "cut short", "saved fit", "a file is gone", "wrong type", "later"],
)
def test_what_cannot_be_opened_says_why(content, says):
    with pytest.raises(chalkfit.OptionError, match=says):
        unpack_work(content, "mine")


def test_keys_of_a_later_release_are_passed_over_and_sizes_are_checked_first(monkeypatch):
    assert unpack_work(changed(lambda manifest: manifest["work"].update(new=1)), "mine") == WORK
    monkeypatch.setattr(saving, "MAX_BYTES", 20)
    with pytest.raises(chalkfit.OptionError):
        unpack_work(FIRST_VERSION.read_bytes(), "mine")
