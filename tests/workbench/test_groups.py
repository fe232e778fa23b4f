"""One fit for each group."""

from dataclasses import replace

import numpy as np
from workbench.job_actions import events, run_shown

from chalkfit.workbench.jobs.fits import fitted, fitted_by_group
from chalkfit.workbench.requests import JobKind
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork

SAMPLED = "data y\nmu ~ StudentT(3, 0, 100)\nsigma ~ HalfNormal(5)\ny ~ Normal(mu, sigma)\n"


def test_a_chosen_group_has_the_numbers_that_it_had_among_the_others(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = [(dose, kind) for dose in ("0.50", "2") for kind in ('5" dish', "flask")]
    rows = "".join(f"{dose}\t{kind}\t{n + k * k % 5}\n" for n, (dose, kind) in enumerate(labels) for k in range(7))
    data = DataFile("groups.tsv", f'Dose (nM)\tkind\ty\n{rows}0.50\t5" dish\t99\n'.encode())
    inputs = Inputs(SAMPLED, data=data, where="y < 50 or y > 200", by="Dose (nM),kind")
    shown = events(JobKind.FIT, inputs, "fit")["fit"]
    assert (len(shown["groups"]), shown["plates"]) == (4, [])
    name, _, mean, _ = shown["estimates"]["rows"][0]
    assert mean in run_shown(command, shown["command"], PieceOfWork(inputs))
    alone, among = fitted(replace(inputs, group=name)), fitted_by_group(inputs)[name]
    assert alone.to_dict()["estimates"] == among.to_dict()["estimates"]


def test_a_plate_with_blank_wells_and_no_map_is_drafted_for_each_well():
    rng, times = np.random.default_rng(0), np.arange(20)
    curves = [height / (1 + np.exp(8 - times)) + rng.normal(0.1, 0.005, 20) for height in (1, 1.1, 0.9, 0)]
    rows = "".join(f"{t},{a:.3f},{b:.3f},{c:.3f},{d:.3f}\n" for t, a, b, c, d in zip(times, *curves, strict=True))
    inputs = Inputs(data=DataFile("plate.csv", f"time,A1,A2,B1,B2\n{rows}".encode()))

    def drafted(own, **choices):
        return events(JobKind.TEMPLATE, own, "template", template="logistic", **choices)["template"]

    assert drafted(inputs)["by"] == "well" and "--" not in drafted(inputs)["text"]
    assert drafted(inputs, each=())["by"] is None
    stopped_earlier = b"\n".join(inputs.data.content.splitlines()[:-1])
    two_plates = drafted(replace(inputs, stacked=(DataFile("second.csv", stopped_earlier),)))
    assert two_plates["by"] == "file,well" and "[" not in two_plates["text"]
    mapped = replace(inputs, join=(DataFile("map.csv", b"strain,1,2\nA,wild,wild\nB,mutant,mutant\n"),))
    by_well, by_strain = (drafted(mapped, each=[each])["text"] for each in ("well", "strain"))
    assert "[" not in by_well and "pooled" not in by_well
    assert "[well]" in by_strain and "[strain]" not in by_strain
