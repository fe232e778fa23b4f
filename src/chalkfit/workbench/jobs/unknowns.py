"""The tool Unknowns: samples read off the fitted curve."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, cast

import chalkfit
from chalkfit.api.data import read_new_table
from chalkfit.binding.loading import wanted_by
from chalkfit.binding.selection import rows_meeting
from chalkfit.display.prediction import on_unknowns, unknowns_table
from chalkfit.errors import OptionError
from chalkfit.language import Model
from chalkfit.prediction.result import UnknownsResult
from chalkfit.prediction.sample_rows import names_dilutions
from chalkfit.tables import Table, csv_bytes
from chalkfit.tables.reshaping.files import FILE, file_names
from chalkfit.workbench.jobs.arguments import arguments_of, as_options
from chalkfit.workbench.jobs.command import Commands, settings_words
from chalkfit.workbench.jobs.descriptions import describe_checks, describe_table, finding
from chalkfit.workbench.jobs.events import Events, attachment
from chalkfit.workbench.jobs.fits import fitted, group_condition, single
from chalkfit.workbench.jobs.reading import data_of, inputs_for_table, model_in, options_of, table_for
from chalkfit.workbench.jobs.typed_samples import as_one_text, samples_in
from chalkfit.workbench.remedies import on_page
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import DataFile, Inputs

_TOOL = "unknowns"
_MOST_REMARKS = 50  # on single samples


def read_off(job: Job) -> Events:
    arguments, inputs = arguments_of(job, _TOOL), job.inputs
    arguments.pop("question", None)
    lines, file = arguments.pop("measured", None), arguments.pop("unknowns", None)
    if not (lines or file):
        raise OptionError("Give the readings of your samples first.")
    result, model, commands = fitted(inputs), model_in(inputs), Commands(job.originals)
    words = ["predict", commands.saved_fit(inputs)]
    if file:
        _refuse_a_file_left_out(file, inputs, model)
        reading = inputs_for_table(file, inputs)
        table = read_new_table(data_of(reading), options_of(reading), model)
        if _tells_groups(table, inputs.by, model):  # Each sample is then read off its own curve only.
            reading = replace(reading, where=group_condition(inputs))
        yield {"readings": table.headers, "dilution": _dilutions_in(table.headers, model)}
        asked = {"unknowns": data_of(reading), **vars(options_of(reading))}
        (path,), options = commands.data(reading, "the readings")
        words += ["--unknowns", path, *options]
    else:
        samples = samples_in(lines, wanted_by(model, ()).cell_texts)
        asked = {"measured": samples}
        words += as_options({"measured": [as_one_text(texts) for texts in samples.values()]}, _TOOL)
    commands.add(*words, *as_options(arguments, _TOOL), *settings_words(inputs, ["seed"]))
    answer = cast(UnknownsResult, chalkfit.predict(result, seed=inputs.seed, **asked, **arguments))
    yield {_TOOL: _described(answer, inputs, model) | {"command": commands.to_dict()}}


def _tells_groups(table: Table, by: str | None, model: Model) -> bool:
    if not by:
        return False
    headers = {name: column.header for name, column in model.file_columns.items()}
    return all(table.has(headers.get(name, name)) for name in table.listed([by]))


def _refuse_a_file_left_out(file: DataFile, inputs: Inputs, model: Model) -> None:
    """Of stacked files, the fit may be another's. Its curve says nothing of this one's samples."""
    if not (inputs.stacked and file in inputs.tables and (where := single(inputs).inputs.where)):
        return
    whole = table_for(inputs, model)
    is_chosen, _ = rows_meeting(whole, where, model)
    is_by_file = FILE in whole.listed([inputs.by or ""])
    label = file_names([one.name for one in inputs.tables])[inputs.tables.index(file)]
    is_own = whole.column(FILE).labels() == label
    # A filter that only picks out the standards also leaves out a file of samples, which has none.
    has_standards = all(not whole.column(column.header).missing[is_own].all() for column in model.file_columns.values())
    if (has_standards or is_by_file) and not is_chosen[is_own].any():
        raise OptionError(
            f"This curve was fitted without {file.name}, so it need not suit the samples there. "
            "Choose its group under “Estimates”, or the table that belongs to this fit."
        )


def _dilutions_in(headers: Sequence[str], model: Model) -> str | None:
    """The column that the page chooses unless the user has, since answers that leave it out are far too low."""
    used = {column.header for column in model.columns.values()}
    found = [header for header in headers if names_dilutions(header) and header not in used]
    return found[0] if len(found) == 1 else None


def _described(answer: UnknownsResult, inputs: Inputs, model: Model) -> dict[str, Any]:
    noted = [unknown for unknown in answer.unknowns if unknown.note]
    on_samples = [f"{unknown.sample}: {unknown.note}" for unknown in noted[:_MOST_REMARKS]]
    if len(noted) > _MOST_REMARKS:
        on_samples.append(f"The download has the remarks on {len(noted) - _MOST_REMARKS:,} more samples.")
    table = attachment(f"{PurePath(inputs.name).stem}-unknowns.csv", csv_bytes(answer.to_csv()))
    if not answer.unit:  # A template calls it x, and its header says more.
        answer = replace(answer, column=model.columns[answer.column].header)
    described = {
        "tables": [describe_table(*unknowns_table(answer))],
        "findings": list(map(finding, on_samples)),
        "notes": [on_page(note, _TOOL) for note in answer.notes],
        "remarks": [on_unknowns(answer)],
        "downloads": [{"label": "The table", "file": table}],
    }
    if answer.checks:
        verdict = answer.caution or "Read the fit's warnings before you quote these."
        described |= {"status": answer.status, "verdict": verdict, "checks": describe_checks(answer.checks)}
    return described
