"""A template on the page's data: the columns that it would take, and the model that it writes."""

from contextlib import suppress
from dataclasses import fields, replace

from chalkfit.binding import select_rows
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.exploration.data_lines import Unshaped, columns_call
from chalkfit.tables import Table
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.reshaping.picking import pick
from chalkfit.tables.reshaping.stacking import STACKED_ROW
from chalkfit.templates.catalogue import Template
from chalkfit.templates.drafting import draft, draft_for, find_template
from chalkfit.templates.roles import Roles, assign
from chalkfit.templates.wishes import Wishes
from chalkfit.workbench.jobs.cells import ACROSS
from chalkfit.workbench.jobs.events import Events
from chalkfit.workbench.jobs.reading import sound_model_in, table_as_laid_out, unshaped, with_the_same_table
from chalkfit.workbench.remedies import on_page
from chalkfit.workbench.requests import Job
from chalkfit.workbench.work import Inputs


def choose_columns(job: Job) -> Events:
    """The columns come first, so that the page can show them beside the reason why they do not suit."""
    template = find_template(job.choices.get("template", ""))
    roles = _roles(template, job)
    measured = {role.header for role in (roles.x, roles.y) if role}
    others = [column for column in roles.columns if column.header not in {*measured, STACKED_ROW}]
    labels = [[column.header] for column in others if column.distinct > 1 and column.repeats]
    if roles.shaped.has_files:  # Each file is often a plate, with wells of the same names.
        labels += [[FILE, *label] for label in labels if label != [FILE]]
    offered = {
        "each": [column.header for column in roles.each],
        "others": [column.header for column in others],
        "labels": labels,
    }
    yield {"columns": roles.to_dict() | offered}
    yield {"notes": draft_for(template, roles, on_page).notes}


def write(job: Job) -> Events:
    """Gives the fields of the work that are to change."""
    template = find_template(job.choices.get("template", ""))
    if not job.inputs.data:
        yield {"template": {"text": draft(template, None, _wishes(job)).text}}
        return
    roles = _roles(template, job)
    text = draft_for(template, roles, on_page).text
    changed = with_the_same_table(job.inputs, text, job.choices.get("range_is_provisional", False))
    yield {"template": changed | {"by": ",".join(column.header for column in roles.each) or None}}


def _roles(template: Template, job: Job) -> Roles:
    data, wishes = _table(job.inputs), _wishes(job)
    if not job.choices.get("text_is_older"):  # than the data, which may have more wells than it names
        wishes = _with_marked_columns(template, wishes, job.inputs, Unshaped.of(data).tables[0])
    if "each" in job.choices:
        return assign(template, data, wishes)
    roles = assign(template, data, wishes)
    # The command would advise a fit for each well. The page can simply do that.
    if (wells := roles.headers_column) and roles.is_for_each_well and wells not in roles.labels:
        return assign(
            template, data, replace(wishes, each=[FILE, wells.header] if roles.shaped.has_files else [wells.header])
        )
    return roles


def _wishes(job: Job) -> Wishes:
    return Wishes(**{wish.name: job.choices[wish.name] for wish in fields(Wishes) if wish.name in job.choices})


def _with_marked_columns(template: Template, wishes: Wishes, inputs: Inputs, table: Table) -> Wishes:
    """What the model stacks already stays stacked, if the table has it and the user chooses no other y."""
    model = sound_model_in(inputs)
    takes_single_columns = template.has_errors or (template.compares and wishes.x)
    stacks = [column for column in model.columns.values() if column.stack] if model else []
    if not model or len(stacks) != 1 or wishes.y or takes_single_columns:
        return wishes
    try:
        labels = [one.label for one in pick(table, stacks[0].stack)]
    except DataError:
        return wishes
    by = next((column.name for column in model.columns.values() if column.labels_of), "")
    across = ACROSS.get(by) if len(set(labels)) == len(labels) else None
    return replace(wishes, y=columns_call(stacks[0].stack), across=across)


def _table(inputs: Inputs) -> Table | Unshaped:
    """As in a fit, the filter may use the model's names for columns."""
    model = sound_model_in(inputs)
    if model and inputs.where and not inputs.join:
        with suppress(ChalkfitError):  # It may also name what only stacking makes.
            return select_rows(table_as_laid_out(inputs, model).table, inputs.where, model)
    return unshaped(inputs, model)
