"""The function for each kind of job."""

from collections.abc import Callable

from chalkfit.workbench.jobs import (
    arrivals,
    cells,
    comparing,
    data,
    downloads,
    fitting,
    planning,
    plotting,
    templates,
    unknowns,
)
from chalkfit.workbench.jobs.events import Events
from chalkfit.workbench.requests import Job, JobKind
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork

JOBS: dict[JobKind, Callable[[Job], Events]] = {
    JobKind.DATA: data.show,
    JobKind.ARRIVALS: arrivals.sort,
    JobKind.CELLS: cells.show,
    JobKind.MARK: cells.mark,
    JobKind.COLUMNS: templates.choose_columns,
    JobKind.TEMPLATE: templates.write,
    JobKind.PRIORS: fitting.priors,
    JobKind.FIT: fitting.fit,
    JobKind.GROUP: fitting.group,
    JobKind.PLOT: plotting.plot,
    JobKind.COMPARE: comparing.compare,
    JobKind.UNKNOWNS: unknowns.read_off,
    JobKind.PLAN: planning.plan,
    JobKind.DOWNLOAD: downloads.results,
    JobKind.COPIES: downloads.copies,
}


def warm_up() -> None:
    """A small fit and its first figure load all that a real one needs, fonts and Stan's compiler included."""
    table = DataFile("data", b"x,y\n1,1.1\n2,1.9\n3,3.2\n4,3.9\n")
    text = "data x, y\nb ~ Normal(0, 5)\ns ~ LogNormal(0, 1)\ny ~ Normal(b * x, s)"
    next(event for event in fitting.fit(Job(JobKind.FIT, PieceOfWork(Inputs(text, data=table)))) if "figure" in event)
