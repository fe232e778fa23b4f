"""Sentences on what question the scores answer, which depends on what is left out."""

from collections.abc import Iterator, Mapping

from chalkfit.binding import BoundModel
from chalkfit.comparison.folds import is_for_each_row
from chalkfit.comparison.ownership import SHARED, Ownership, hierarchy_for
from chalkfit.comparison.result import LeftOut
from chalkfit.errors import listing
from chalkfit.shell import command_line


def what_is_predicted(left_out: LeftOut) -> str:
    """To follow 'how well a model predicts'."""
    if left_out.unit == "measurement":
        return f"each of the {left_out.count:,} measurements from the others"
    if left_out.unit == "row":
        return f"each of the {left_out.count:,} rows, with all its responses, from the others"
    return f"all measurements of each of the {left_out.several(left_out.count)} from the other levels"


def known_level_note(models: Mapping[str, BoundModel], left_out: LeftOut) -> Iterator[str]:
    """For when single rows of a hierarchy are left out."""
    if left_out.unit == "level":
        return
    sizes = {
        parameter.index: len(bound.layout.levels[parameter.index])
        for bound in models.values()
        for parameter in bound.model.parameters.values()
        if parameter.index and (parameter.parents or parameter.is_standardised)
        if not is_for_each_row(bound.model, parameter)
    }
    if left_out.unit == "row":  # A level with one row is left out with it.
        sizes = {index: size for index, size in sizes.items() if size < left_out.count}
    # Of nested levels, the outermost are the independent repeats.
    if index := min((index for index in sizes if sizes[index] > 1), key=sizes.__getitem__, default=None):
        yield (
            f"That is about another measurement of a known {' and '.join(index)}. "
            f"For a new one, add --leave-out {command_line([','.join(index)])}."
        )


def neighbour_note(models: Mapping[str, BoundModel], left_out: LeftOut) -> Iterator[str]:
    """For when single measurements of a series are left out."""
    for name, bound in models.items():
        if left_out.unit == "measurement" and (curves := bound.model.curves):
            sentence = (
                f"In {name}, a measurement is predicted from its neighbours on both sides along {curves[0].name}."
            )
            if within := curves[0].within:
                sentence += f" For a whole new series, add --leave-out {command_line([','.join(within)])}."
            yield sentence


def integration_note(ownerships: Mapping[str, Ownership]) -> Iterator[str]:
    """Which parameters are unknown for what is left out, and which levels still count as known."""
    for name, ownership in ownerships.items():
        own = [parameter.name for parameter in ownership.own_parameters]
        if not own:
            continue
        left_out = ownership.left_out
        sentence = f"In {name}, a new {left_out.singular} has its own {listing(own)}, which "
        sentence += f"{'is' if len(own) == 1 else 'are'} integrated out."
        known = {
            " and ".join(parameter.declared.index): None
            for parameter in ownership.bound.parameters.values()
            if parameter.declared.index and (ownership.owner[parameter.positions] == SHARED).all()
        }
        if known and left_out.unit == "level":
            sentence += f" Its {listing(known)} {'counts' if len(known) == 1 else 'count'} as known."
        yield sentence


def fixed_prior_warnings(ownership: Ownership) -> Iterator[str]:
    """On own parameters of a level that the other levels say nothing about."""
    left_out = ownership.left_out
    if left_out.unit != "level":
        return
    unpooled = [parameter for parameter in ownership.own_parameters if parameter.declared.is_at_top]
    consequence = "is predicted from the prior alone, and the score depends on how wide that is."
    if separate := [parameter for parameter in unpooled if ownership.is_all_own(parameter)]:
        names = [parameter.name for parameter in separate]
        yield (
            f"{listing(names)} {'is' if len(names) == 1 else 'are'} fitted for each {left_out.singular} on its own, "
            f"so a new level {consequence} To let the levels inform each other, write {hierarchy_for(separate[0])}."
        )
    lone = [label for own in unpooled if not ownership.is_all_own(own) for label in ownership.own_labels(own)]
    if lone:
        yield f"only one {left_out.singular} bears on {listing(lone, most=4, last='or')}, so that level {consequence}"
