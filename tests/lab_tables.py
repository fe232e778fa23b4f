"""Simulated tables, laid out as people lay them out, each with the columns that a template should take from it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

DOSES = [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
SUBSTRATE = [0.5, 1, 2, 4, 8, 16, 32]
HOURS = list(range(0, 25, 2))


class Lab:
    """A table that starts with a row for each combination of the settings."""

    def __init__(self, settings, seed):
        self.random = np.random.default_rng(seed)
        columns = zip(*product(*settings.values()), strict=True)
        self.columns = {header: np.array(cells) for header, cells in zip(settings, columns, strict=True)}
        self.size = len(next(iter(self.columns.values())))

    def __getitem__(self, header):
        return self.columns[header]

    def noise(self, sd, *headers):
        """For each row, or else for each combination of these columns."""
        if not headers:
            return self.random.normal(0, sd, self.size)
        serial = self.serial(*headers)
        return self.random.normal(0, sd, serial.max())[serial - 1]

    def serial(self, *headers):
        seen = {}
        return np.array(
            [seen.setdefault(key, len(seen) + 1) for key in zip(*map(self.__getitem__, headers), strict=True)]
        )

    def is_(self, header, level):
        return self[header] == level

    @property
    def row(self):
        return np.arange(1, self.size + 1)


@dataclass(frozen=True)
class Case:
    template: str
    settings: dict
    derive: Callable  # the other columns, from the Lab
    order: str  # of the headers, separated by commas
    expected: str  # the headers that the draft should declare, in its order
    indices: tuple = ()  # of the tiers of its hierarchy

    def table(self, seed=0):
        lab = Lab(self.settings, seed)
        columns = lab.columns | self.derive(lab)
        return {header: columns[header] for header in self.order.split(",")}


def hill(lab, dose, ec50):
    return 5 + 95 / (1 + (lab[dose] / ec50) ** 1.2) + lab.noise(4)


def two_drugs(lab, drug="Drug", dose="Dose"):
    return hill(lab, dose, np.where(lab[drug] == lab[drug][0], 0.5, 4))


def enzyme(lab, substrate, km=4.0, vmax=100.0):
    return vmax * lab[substrate] / (km + lab[substrate]) + lab.noise(3)


def growth(lab, time, rate=0.5, midpoint=10):
    return 0.05 + 1.1 / (1 + np.exp(-rate * (lab[time] - midpoint))) + lab.noise(0.02)


def noisy_line(lab, x, dx, y, dy, slope=2):
    truth = 5 + lab.noise(3)
    errors = {dx: lab.random.uniform(0.5, 1, lab.size), dy: lab.random.uniform(0.5, 1, lab.size)}
    return errors | {x: truth + errors[dx] * lab.noise(1), y: 1 + slope * truth + errors[dy] * lab.noise(1)}


def named(prefix, numbers):
    return np.array([f"{prefix}{number}" for number in numbers])


CASES = {
    "two drugs and a trailing replicate": Case(
        "hill",
        {"Drug": ["A", "B"], "Dose": DOSES, "Replicate": [1, 2, 3]},
        lambda t: {"Response": two_drugs(t)},
        "Drug,Dose,Response,Replicate",
        "Dose,Response,Drug",
    ),
    "two drugs with numbers": Case(
        "hill",
        {"Compound ID": [4711, 4712], "Conc (uM)": DOSES, "rep": [1, 2]},
        lambda t: {"% of control": two_drugs(t, "Compound ID", "Conc (uM)"), "ID": t.row},
        "ID,Compound ID,rep,Conc (uM),% of control",
        "Conc (uM),% of control,Compound ID",
    ),
    "two drugs in German": Case(
        "hill",
        {"Stoff": ["A", "B"], "Menge": DOSES, "Wdh": [1, 2, 3]},
        lambda t: {"Wirkung": two_drugs(t, "Stoff", "Menge"), "Lfd": t.row},
        "Lfd,Stoff,Menge,Wirkung,Wdh",
        "Menge,Wirkung,Stoff",
    ),
    "two drugs with codes and no telling words": Case(
        "hill", {"a": [1, 2], "b": DOSES, "d": [1, 2, 3]}, lambda t: {"c": two_drugs(t, "a", "b")}, "a,b,c,d", "b,c,a"
    ),
    "two drugs alike": Case(
        "hill",
        {"Sample": ["taxol", "nocodazole"], "Dose": DOSES, "n": [1, 2]},
        lambda t: {"Signal": hill(t, "Dose", 1)},
        "Sample,Dose,Signal",
        "Dose,Signal,Sample",
    ),
    "drugs in cell lines": Case(
        "hill",
        {"Cell line": ["HeLa", "U2OS"], "Drug": ["A", "B"], "Dose": DOSES, "n": [1, 2]},
        lambda t: {"Viability": hill(t, "Dose", t.serial("Cell line", "Drug")), "Well": named("A", t.row)},
        "Well,Cell line,Drug,Dose,Viability",
        "Dose,Viability,Cell line,Drug",
    ),
    "drugs on every plate": Case(
        "hill",
        {"Plate": [1, 2, 3], "Drug": ["A", "B"], "Dose": DOSES, "Replicate": [1, 2]},
        lambda t: {"y": hill(t, "Dose", np.where(t.is_("Drug", "A"), 0.5, 4) * np.exp(t.noise(0.3, "Plate", "Drug")))},
        "Plate,Drug,Dose,y,Replicate",
        "Dose,y,Drug,Plate",
        ("group, plate",),
    ),
    "a plate for each drug": Case(
        "hill",
        {"Drug": ["A", "B"], "Dose": DOSES, "n": [1, 2]},
        lambda t: {"y": two_drugs(t), "Plate": t.serial("Drug")},
        "Plate,Drug,Dose,y",
        "Dose,y,Drug",
    ),
    "doses with their logarithms, means and errors": Case(
        "hill",
        {"dose": DOSES[1:]},
        lambda t: {
            "log dose": np.log10(t["dose"]),
            "Mean": hill(t, "dose", 1),
            "SD": 4 + t.noise(1),
            "N": t.row * 0 + 3,
        },
        "log dose,dose,Mean,SD,N",
        "dose,Mean",
    ),
    "each mouse at one dose": Case(
        "hill",
        {"dose": DOSES, "m": [1, 2], "n": [1, 2, 3]},
        lambda t: {"mouse": t.serial("dose", "m"), "score": hill(t, "dose", 1) + t.noise(6, "dose", "m")},
        "mouse,dose,score",
        "dose,score,mouse",
        ("mouse",),
    ),
    "mouse 1 to 3 at each dose": Case(
        "line",
        {"dose": [0, 1, 2, 3, 4], "mouse": [1, 2, 3], "n": [1, 2, 3, 4]},
        lambda t: {"score": 2 * t["dose"] + t.noise(2, "dose", "mouse") + t.noise(0.5)},
        "dose,mouse,score",
        "dose,score,mouse",
        ("x, mouse",),
    ),
    "the response first": Case(
        "michaelis-menten",
        {"[S] (mM)": SUBSTRATE, "n": [1, 2]},
        lambda t: {"v0": enzyme(t, "[S] (mM)"), "Unnamed: 0": t.row - 1},
        "Unnamed: 0,v0,[S] (mM)",
        "[S] (mM),v0",
    ),
    "an inhibitor at four concentrations": Case(
        "michaelis-menten",
        {"Inhibitor (µM)": [0, 5, 10, 20], "Substrate (mM)": SUBSTRATE},
        lambda t: {"Rate": enzyme(t, "Substrate (mM)", 2 + t["Inhibitor (µM)"] / 3)},
        "Inhibitor (µM),Substrate (mM),Rate",
        "Substrate (mM),Rate,Inhibitor (µM)",
    ),
    "enzyme preparations": Case(
        "michaelis-menten",
        {"Enzyme": ["WT", "K41A"], "Prep": [1, 2, 3, 4], "S": SUBSTRATE},
        lambda t: {"v": enzyme(t, "S", vmax=100 * np.exp(t.noise(0.2, "Enzyme", "Prep")))},
        "Enzyme,Prep,S,v",
        "S,v,Enzyme,Prep",
        ("group, prep",),
    ),
    "growth in wells": Case(
        "logistic",
        {"Strain": ["wt", "mut"], "w": [1, 2, 3], "Time (h)": HOURS},
        lambda t: {
            "Well": named("B", t.serial("Strain", "w")),
            "Temp (°C)": np.round(37 + t.noise(0.1), 1),
            "OD600": growth(t, "Time (h)", midpoint=10 + t.noise(0.7, "Strain", "w")),
        },
        "Well,Strain,Time (h),OD600,Temp (°C)",
        "Time (h),OD600,Strain,Well",
        ("well",),
    ),
    "growth at two temperatures": Case(
        "logistic",
        {"Temperature": [30, 37], "hours": HOURS},
        lambda t: {"OD": growth(t, "hours", t["Temperature"] / 60)},
        "Temperature,hours,OD",
        "hours,OD,Temperature",
    ),
    "replicates side by side": Case(
        "logistic",
        {"t": HOURS},
        lambda t: {"Rep 1": growth(t, "t"), "Rep 2": growth(t, "t"), "Average": growth(t, "t"), "SEM": t.row / 500},
        "t,Rep 1,Rep 2,Average,SEM",
        't,columns("Rep *")',
    ),
    "bleaching in cells": Case(
        "decay",
        {"c": range(1, 7), "Frame": range(15)},
        lambda t: {
            "ROI": named("cell ", t["c"]),
            "Intensity": 20
            + (100 + t.noise(15, "c")) * np.exp(-t["Frame"] / 4 / np.exp(t.noise(0.2, "c")))
            + t.noise(3),
        },
        "ROI,Frame,Intensity",
        "Frame,Intensity,ROI",
        ("cell",),
    ),
    "replicates that differ": Case(
        "decay",
        {"Replicate": [1, 2, 3, 4], "min": range(0, 60, 5)},
        lambda t: {"Signal": (60 + 15 * t["Replicate"]) * np.exp(-t["min"] / 15) + t.noise(2)},
        "min,Signal,Replicate",
        "min,Signal,Replicate",
        ("replicate",),
    ),
    "a decay with notes and errors": Case(
        "decay",
        {"time_s": range(20)},
        lambda t: {
            "counts": 100 * np.exp(-t["time_s"] / 5) + t.noise(2),
            "counts_err": 2 + t.noise(0.1),
            "notes": np.where(t.row % 7, "", "bubble"),
            "#": t.row,
        },
        "#,time_s,counts,counts_err,notes",
        "time_s,counts",
    ),
    "two spectra": Case(
        "peak",
        {"Sample": ["bound", "free"], "Wavelength (nm)": range(500, 560)},
        lambda t: {
            "A": np.exp(-(((t["Wavelength (nm)"] - 520 - 9 * t.is_("Sample", "free")) / 5) ** 2) / 2) + t.noise(0.03)
        },
        "Wavelength (nm),A,Sample",
        "Wavelength (nm),A,Sample",
    ),
    "tumours over days": Case(
        "line",
        {"Group": ["vehicle", "drug"], "Mouse": range(1, 6), "Day": [0, 3, 7, 10, 14]},
        lambda t: {
            "Volume": 100 + t.noise(10, "Group", "Mouse") + (9 + t.noise(2, "Group", "Mouse")) * t["Day"] + t.noise(6)
        },
        "Mouse,Group,Day,Volume",
        "Day,Volume,Group,Mouse",
        ("group, mouse",),
    ),
    "patients with their weights": Case(
        "line",
        {"Patient": range(101, 111), "Year": range(2010, 2017)},
        lambda t: {
            "Weight": np.round(70 + t.noise(9, "Patient"), 1),
            "Age": np.round(50 + t.noise(9, "Patient")),
            "FEV1": 3 + t.noise(0.4, "Patient") - 0.05 * (t["Year"] - 2010) + t.noise(0.08),
        },
        "Patient,Age,Year,FEV1,Weight",
        "Year,FEV1,Patient",
        ("patient",),
    ),
    "a standard curve": Case(
        "line",
        {"Std conc (mg/mL)": [0, 0.25, 0.5, 1, 1.5, 2], "n": [1, 2]},
        lambda t: {"Tube": t.row, "A595": 0.1 + 0.5 * t["Std conc (mg/mL)"] + t.noise(0.02)},
        "Tube,Std conc (mg/mL),A595",
        "Std conc (mg/mL),A595",
    ),
    "pups in litters": Case(
        "two-conditions",
        {"Treatment": ["exposed", "control"], "l": range(8), "p": range(8)},
        lambda t: {
            "Litter": t.serial("Treatment", "l"),
            "Pup": t.row,
            "Sex": t.random.choice(["F", "M"], t.size),
            "weight": 6 + t.noise(0.5, "Treatment", "l") + t.noise(0.4),
        },
        "Pup,weight,Sex,Litter,Treatment",
        "weight,Treatment,Litter",
        ("litter",),
    ),
    "litters in German": Case(
        "two-conditions",
        {"Futter": ["mager", "fett"], "l": range(6), "p": range(6)},
        lambda t: {"Wurf": t.serial("Futter", "l"), "Gewicht": 6 + t.noise(0.5, "Futter", "l") + t.noise(0.4)},
        "Futter,Wurf,Gewicht",
        "Gewicht,Futter,Wurf",
        ("cluster",),
    ),
    "mouse 1 to 3 in each group": Case(
        "two-conditions",
        {"Genotype": ["WT", "KO"], "Mouse": [1, 2, 3], "Cell": range(1, 16)},
        lambda t: {"Area": 50 + t.noise(6, "Genotype", "Mouse") + t.noise(5)},
        "Genotype,Mouse,Cell,Area",
        "Area,Genotype,Mouse",
        ("group, mouse",),
    ),
    "one row for each mouse": Case(
        "two-conditions",
        {"Genotype": ["WT", "KO"], "Mouse": range(1, 9)},
        lambda t: {"Glucose": 8 + t.noise(1)},
        "Genotype,Glucose,Mouse",
        "Glucose,Genotype",
    ),
    "slices in mice": Case(
        "two-conditions",
        {"Diet": ["chow", "fat"], "m": range(4), "Slice": [1, 2, 3], "n": range(5)},
        lambda t: {
            "Animal ID": named("M", t.serial("Diet", "m")),
            "Spines": 20 + t.noise(2, "Diet", "m") + t.noise(2, "Diet", "m", "Slice") + t.noise(2),
        },
        "Animal ID,Slice,Diet,Spines",
        "Spines,Diet,Animal ID,Slice",
        ("animal", "animal, slice"),
    ),
    "both conditions on every day": Case(
        "two-conditions",
        {"Date": [f"2024-03-0{day}" for day in range(1, 6)], "Condition": ["DMSO", "drug"], "n": range(6)},
        lambda t: {
            "Speed": 10
            + t.is_("Condition", "drug")
            + t.noise(3, "Date")
            + t.noise(0.3, "Date", "Condition")
            + t.noise(1)
        },
        "Date,Condition,Speed",
        "Speed,Condition,Date",
        ("date", "group, date"),
    ),
    "before and after, in rows": Case(
        "two-conditions",
        {"ID": range(1, 13), "Time": ["pre", "post"]},
        lambda t: {"BP": 130 - 5 * t.is_("Time", "post") + t.noise(12, "ID") + t.noise(3)},
        "ID,Time,BP",
        "BP,Time,ID",
        ("id",),
    ),
    "before and after, in columns": Case(
        "two-conditions",
        {"Subject": range(1, 13)},
        lambda t: {"Before": (own := 130 + t.noise(12)) + t.noise(3), "After": own - 5 + t.noise(3)},
        "Subject,Before,After",
        "Before,After",
    ),
    "two columns of cells": Case(
        "two-conditions",
        {"n": range(20)},
        lambda t: {"mutant": 12 + t.noise(2), "WT": 10 + t.noise(2)},
        "mutant,WT",
        "WT,mutant",
    ),
    "two columns of cells on several days": Case(
        "two-conditions",
        {"Day": [1, 2, 3, 4], "n": range(5)},
        lambda t: {"WT": (day := t.noise(2, "Day")) + t.noise(1), "KO": day + 1 + t.noise(1)},
        "Day,WT,KO",
        "WT,KO,Day",
        ("day",),
    ),
    "a treatment in two genotypes": Case(
        "two-conditions",
        {"Treatment": ["saline", "LPS"], "Genotype": ["WT", "KO"], "n": range(8)},
        lambda t: {"IL6": 10 + 3 * t.serial("Treatment", "Genotype") + t.noise(2)},
        "Treatment,Genotype,IL6",
        "IL6,Treatment,Genotype",
    ),
    "conditions as 0 and 1": Case(
        "two-conditions",
        {"knockdown": [1, 0], "n": range(15)},
        lambda t: {"index": t.row, "F": 3 + t.noise(1)},
        "index,F,knockdown",
        "F,knockdown",
    ),
    "lengths from several dishes": Case(
        "distribution",
        {"Dish": list("ABCDEF"), "n": range(12)},
        lambda t: {"Length (um)": 30 + t.noise(3, "Dish") + t.noise(4), "No.": t.row},
        "No.,Length (um),Dish",
        "Length (um),Dish",
        ("dish",),
    ),
    "survival in tanks": Case(
        "distribution",
        {"Tank": range(1, 9), "n": range(20)},
        lambda t: {"Alive": (t.noise(0.6, "Tank") + t.noise(1) > 0).astype(int)},
        "Alive,Tank",
        "Alive,Tank",
        ("tank",),
    ),
    "cell lines under the header Cell": Case(
        "hill",
        {"Cell": ["HeLa", "MCF7"], "Dose": DOSES},
        lambda t: {"y": two_drugs(t, "Cell")},
        "Cell,Dose,y",
        "Dose,y,Cell",
    ),
    "the same wells on every plate": Case(
        "hill",
        {"Plate": [1, 2, 3], "Dose": DOSES},
        lambda t: {"Well": named("B", t.serial("Dose")), "RLU": hill(t, "Dose", 1)},
        "Plate,Well,Dose,RLU",
        "Dose,RLU,Plate",
        ("plate",),
    ),
    "technical replicates in biological ones": Case(
        "two-conditions",
        {"siRNA": ["ctrl", "target"], "Bio rep": [1, 2, 3], "Tech rep": [1, 2, 3]},
        lambda t: {"Ct": 22 + t.noise(1, "siRNA", "Bio rep") + t.noise(0.2)},
        "siRNA,Tech rep,Bio rep,Ct",
        "Ct,siRNA,Bio rep",
        ("group, biorep",),
    ),
    "errors after both columns": Case(
        "errors-in-x",
        {"n": range(30)},
        lambda t: noisy_line(t, "a", "err1", "b", "err2"),
        "a,b,err1,err2",
        "a,err1,b,err2",
    ),
    "errors that name their columns": Case(
        "errors-in-x",
        {"star": range(1, 41)},
        lambda t: noisy_line(t, "mass", "e_mass", "flux", "flux_err"),
        "star,mass,flux,flux_err,e_mass",
        "mass,e_mass,flux,flux_err",
    ),
    "errors that follow their columns": Case(
        "errors-in-x",
        {"Sample": range(1, 41)},
        lambda t: noisy_line(t, "Method A", "SE", "Method B", "SE.1"),
        "Sample,Method A,SE,Method B,SE.1",
        "Method A,SE,Method B,SE.1",
    ),
    "errors of x alone, in two species": Case(
        "errors-in-x",
        {"Species": ["a", "b"], "n": range(25)},
        lambda t: noisy_line(t, "x", "sigma_x", "y", "dy"),
        "Species,x,y,sigma_x",
        "x,sigma_x,y,Species",
    ),
}
