"""Imports point one way, and a command loads only what it needs."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import chalkfit

PACKAGE = Path(__file__).parent.parent / "src" / "chalkfit"
# Each folder may import those before it. The other single modules at the top come before all of them.
STAGES = [
    *("series", "expressions", "dynamics", "distributions", "language", "tables", "binding", "transforms", "backends"),
    *("posterior", "inference", "checks", "results", "fitting"),
    *("exploration", "templates", "prediction", "simulation", "comparison", "calibration", "prior_review"),
    "planning",
    *("storage", "batch", "display", "figures", "report", "api", "workbench", "cli"),
]


SOLVING = {"llvmlite", "chalkfit.dynamics", "chalkfit.inference.samplers.hamiltonian"}
HIDDEN_VALUES = {"chalkfit.posterior.integrated", "chalkfit.backends.numpy.quadrature"}
HEAVY_LIBRARIES = {"scipy", "matplotlib", "arviz_stats", "pandas", "jinja2"}
# Only a fit that runs NUTS loads it.
STAN_WRITER = "chalkfit.backends.stan.program"


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def rank(name):
    return STAGES.index(name) if name in STAGES else -1


def test_imports_point_one_way():
    assert {folder.parent.name for folder in PACKAGE.glob("*/__init__.py")} | {"fitting"} == set(STAGES)
    backwards = []
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py", PACKAGE / "__main__.py"}:
        own = rank(file.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for name in imports_of(file):
            package, stage, *_ = [*name.split("."), "api"]
            if package == "chalkfit" and rank(stage) > own:
                backwards.append(f"{file.relative_to(PACKAGE)} imports {name}")
    assert not backwards


def test_no_two_classes_share_a_name():
    trees = (ast.parse(file.read_text(encoding="utf-8")) for file in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_one_module_touches_stanli():
    users = [file.name for file in PACKAGE.rglob("*.py") if any(n.startswith("stanli") for n in imports_of(file))]
    assert users == ["runtime.py"]


def test_every_public_name_loads():
    assert all(getattr(chalkfit, name) for name in chalkfit.__all__)


@pytest.mark.parametrize(
    ("args", "unwanted"),
    [
        (["--help"], {"numpy", "lark", "rich"}),
        (["fit", "broken.model", "tubulin.csv"], {"stanli", "chalkfit.inference", "scipy"}),
        (["fit", "tubulin.model", "tubulin.csv"], {*HEAVY_LIBRARIES, *SOLVING, *HIDDEN_VALUES, STAN_WRITER}),
    ],
    ids=["help", "syntax error", "fit"],
)
def test_commands_import_little(args, unwanted, examples):
    Path("broken.model").write_text("y ~ Normal(2 mu, 1)")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "chalkfit", *args], capture_output=True, encoding="utf-8"
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted
