"""What the page can start from: the examples, the templates and the families."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from chalkfit.api.examples import example_folders
from chalkfit.distributions import FAMILIES, Family
from chalkfit.templates.catalogue import TEMPLATES
from chalkfit.workbench.requests import DataFile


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


def describe_templates() -> list[dict[str, Any]]:
    return [
        {
            "name": t.name,
            "title": t.title,
            "formula": t.formula,
            "has_x": t.has_x,
            "compares": t.compares,
            "has_errors": t.has_errors,
        }
        for t in TEMPLATES.values()
    ]


def describe_families() -> list[dict[str, Any]]:
    return [_describe(family) for family in FAMILIES.values()]


def _describe(family: Family) -> dict[str, Any]:
    return {
        "name": family.name,
        "kind": family.kind,
        "story": asdict(family.story),
        "arguments": [{"name": argument.name, "meaning": argument.meaning} for argument in family.arguments],
        "takes_range": family.from_range is not None,
    }
