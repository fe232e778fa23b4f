"""What the page is made of and starts from: its files, the examples, the templates and the families."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from chalkfit.api.examples import example_folders
from chalkfit.distributions import FAMILIES, Family
from chalkfit.tables.capacity import MAX_BYTES
from chalkfit.templates.catalogue import TEMPLATES, Template
from chalkfit.version import __version__
from chalkfit.workbench.forms import FORMS
from chalkfit.workbench.remedies import METHODS
from chalkfit.workbench.requests import MOST_FILES, MOST_PINS, UPLOAD_BYTES
from chalkfit.workbench.saving import WORK_BYTES
from chalkfit.workbench.work import DataFile, PieceOfWork


@dataclass(frozen=True)
class Example:
    title: str
    model_name: str
    text: str
    data: DataFile
    join: tuple[DataFile, ...]


def read_examples() -> dict[str, Example]:
    """Those in the model language, each with the files of the first fit in its README."""
    examples = {}
    for name, folder in example_folders().items():
        if not (readme := folder / "README.md").is_file():
            continue
        about = readme.read_text(encoding="utf-8")
        if command := re.search(r"^\$ chalkfit fit (\S+\.model) (\S+)(.*)", about, re.MULTILINE):
            model, data, options = command.groups()
            if (folder / model).is_file() and (folder / data).is_file():
                text = (folder / model).read_text(encoding="utf-8")
                title = about.splitlines()[0].lstrip("# ")
                files = [data, *re.findall(r"--join (\S+)", options)]
                first, *joined = (DataFile(file, (folder / file).read_bytes()) for file in files)
                examples[name] = Example(title, model, text, first, tuple(joined))
    return examples


def page_files(folder: Traversable | None = None) -> dict[str, Traversable]:
    """By their addresses. Nothing else is ever served."""
    found: dict[str, Traversable] = {}
    for entry in (folder or resources.files("chalkfit.workbench").joinpath("page")).iterdir():
        if entry.is_dir():
            found |= {f"{entry.name}/{name}": file for name, file in page_files(entry).items()}
        else:
            found[entry.name] = entry
    return found


def describe(examples: Iterable[Example]) -> dict[str, Any]:
    return {
        "version": __version__,
        "blank": PieceOfWork(forms={tool: {} for tool in FORMS}).to_dict(),
        "examples": list(map(_example, examples)),
        "templates": list(map(_template, TEMPLATES.values())),
        "families": list(map(_family, FAMILIES.values())),
        "methods": METHODS,
        "forms": {tool: list(map(asdict, controls)) for tool, controls in FORMS.items()},
        "limits": {"file": UPLOAD_BYTES, "data": MAX_BYTES, "work": WORK_BYTES, "files": MOST_FILES, "pins": MOST_PINS},
    }


def _example(example: Example) -> dict[str, Any]:
    return {
        "title": example.title,
        "name": example.model_name,
        "text": example.text,
        "data": example.data.to_dict(),
        "join": [file.to_dict() for file in example.join],
    }


def _template(template: Template) -> dict[str, Any]:
    described = ("name", "title", "formula", "has_x", "compares", "has_errors")
    return {name: getattr(template, name) for name in described} | {"has_amount": bool(template.amount)}


def _family(family: Family) -> dict[str, Any]:
    return {
        "name": family.name,
        "kind": family.kind,
        "story": asdict(family.story),
        "arguments": [{"name": argument.name, "meaning": argument.meaning} for argument in family.arguments],
        "takes_range": family.from_range is not None,
        "starts_at_zero": family.traits.starts_at_zero,
        "is_flat": family.traits.flat_on is not None,
    }
