"""The controls of the tools that follow a fit.

The page builds its forms from these. They also give the function's arguments, the shown command's options, and the
words for those options in a remedy, so that the four cannot differ.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Entry(StrEnum):
    """What a control takes."""

    TEXT = "text"
    LINES = "lines"
    NUMBER = "number"
    CHOICE = "choice"
    SEVERAL = "several"  # choices
    FILE = "file"


@dataclass(frozen=True)
class Control:
    name: str  # as a rule, that of the function's argument
    label: str
    entry: Entry = Entry.TEXT
    example: str = ""
    # By value, the words for each. The value "" leaves the argument out, and "yes" and "no" are True and False.
    choices: Mapping[str, str] = field(default_factory=dict)
    source: str = ""  # the list from which the page adds choices, such as the table's columns
    is_folded: bool = False  # under "More options"
    questions: tuple[str, ...] = ()  # those to which it belongs, if the form has several and it is not for all
    spelt: str = ""  # its option, where that is not the name with dashes

    @property
    def option(self) -> str:
        return self.spelt or dashed(self.name)


def dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


def _choice(name: str, label: str, choices: Mapping[str, str], **more: Any) -> Control:
    return Control(name, label, Entry.CHOICE, choices=choices, **more)


_AUTOMATIC = {"": "Automatic"}
_AXIS = _AUTOMATIC | {"no": "Linear", "yes": "Logarithmic"}
_SHOWN = _AUTOMATIC | {"yes": "Shown", "no": "Hidden"}
_HIDDEN = {"": "Shown", "no": "Hidden"}
_RESPONSE = _choice("response", "Response", _AUTOMATIC, source="responses", is_folded=True)

_PLOT = (
    Control("x_label", "Label of x"),
    Control("y_label", "Label of y"),
    Control("size", "Size in mm", example="85 x 60"),
    _choice("log_x", "x axis", _AXIS),
    _choice("log_y", "y axis", _AXIS),
    _choice("points", "Points", {"": "Every one", "sd": "Mean and SD", "sem": "Mean and SEM", "none": "None"}),
    _choice("x", "Along x", _AUTOMATIC, source="columns", is_folded=True),
    _choice("colour", "A colour for each", _AUTOMATIC | {"none": "One colour"}, source="labels", is_folded=True),
    _choice("panels", "A panel for each", _AUTOMATIC | {"none": "One panel"}, source="labels", is_folded=True),
    Control("x_range", "Range of x", example="0 to 100", is_folded=True),
    Control("y_range", "Range of y", example="0 to", is_folded=True),
    Control("title", "Title", is_folded=True),
    _choice(
        "bands",
        "Bands",
        _AUTOMATIC | {"credible": "Of the curve", "prediction": "Of a new measurement", "no": "None"},
        is_folded=True,
        spelt="--band",
    ),
    _choice("thin_curves", "Thin curves", _HIDDEN, is_folded=True),
    _choice("residuals", "Residuals", _SHOWN, is_folded=True),
    _choice("legend", "Legend", _HIDDEN, is_folded=True),
    _choice("parts", "Parts of the curve", {"": "Hidden", "yes": "Shown"}, is_folded=True, spelt="--part"),
    _choice("survival", "Survival curves", _SHOWN, is_folded=True),
    Control("where", "Show only rows where", example='drug == "A"', is_folded=True),
    Control("order", "Levels that come first", example="control, low", is_folded=True),
    _RESPONSE,
    Control("font", "Font", example="Arial", is_folded=True),
    Control("font_size", "Font size in points", Entry.NUMBER, "9", is_folded=True),
    Control("dpi", "Dots an inch", Entry.NUMBER, "600", is_folded=True),
)

_COMPARE = (
    _choice("leave_out", "Predict a new", {"": "measurement"}, source="labels"),
    Control("refits", "Most refits", Entry.NUMBER, is_folded=True),
)

_TYPED, _TABLE = ("",), ("table",)
_UNKNOWNS = (
    _choice("question", "The readings are", {"": "Typed or pasted here", "table": "In a table"}),
    Control(
        "measured",
        "Readings",
        Entry.LINES,
        "mouse 1: 0.52; 0.55\nmouse 2: 1.31; 1.28\nmouse 3: <0.05",
        questions=_TYPED,
    ),
    Control("unknowns", "Table of readings", Entry.FILE, questions=_TABLE),
    _choice("dilution", "Dilution", {"": "None"}, source="readings", questions=_TABLE),
    Control("sample", "Samples are named by", Entry.SEVERAL, source="readings", questions=_TABLE),
    Control("at", "Known values", Entry.LINES, "drug = A"),
    _choice("new", "New level of", {"": "None"}, source="levels", is_folded=True),
    _RESPONSE,
)

_SIZE, _PLACES, _DESIGN = "", "places", "design"
_PLAN = (
    _choice(
        "question",
        "Question",
        {_SIZE: "How many measurements?", _PLACES: "Where to measure?", _DESIGN: "What would a design give?"},
    ),
    _choice("quantity", "Quantity", {"": "Not chosen"}, source="quantities"),
    _choice(
        "relation",
        "Its interval should be",
        {"": "within ±", "excludes": "clear of", "above": "above", "below": "below"},
        questions=(_SIZE,),
    ),
    Control("goal", "Goal", example="10%", questions=(_SIZE,)),
    Control("suggest", "Number of places", Entry.NUMBER, "4", questions=(_PLACES,)),
    _choice("column", "Values of", {}, source="settings", questions=(_PLACES,)),
    Control("within", "Range", example="0 to 100", questions=(_PLACES,)),
    Control("replicates", "Replicates", example="2, 4, 8", questions=(_DESIGN,)),
    Control("at", "Measure at", Entry.LINES, "dose = 1, 10, 100", questions=(_SIZE, _DESIGN)),
    Control("design", "Table of rows", Entry.FILE, is_folded=True, questions=(_SIZE, _DESIGN)),
    Control("count", "Points in a range", Entry.NUMBER, is_folded=True, questions=(_SIZE, _DESIGN)),
    Control("new", "New levels", example="day = 4, 8", is_folded=True),
    _choice("alone", "New rows alone", {"": "No, with the old ones", "yes": "Yes"}, is_folded=True),
    _choice(
        "chance", "Chance of success", {"": "80%", "0.9": "90%", "0.95": "95%"}, is_folded=True, questions=(_SIZE,)
    ),
    Control("cost", "Work of a new level, in rows", Entry.NUMBER, "10", is_folded=True, questions=(_SIZE,)),
    Control("simulations", "Simulations", Entry.NUMBER, "200", is_folded=True),
)

FORMS = {"plot": _PLOT, "compare": _COMPARE, "unknowns": _UNKNOWNS, "plan": _PLAN}
