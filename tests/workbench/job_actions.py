"""Jobs run in this process, and the commands that they show run as a user would."""

import base64
import io
import json
import zipfile
from pathlib import Path

from support import typed

from chalkfit.workbench.jobs.command import folder_of_copies
from chalkfit.workbench.jobs.table import JOBS
from chalkfit.workbench.requests import Fields, Job, Originals
from chalkfit.workbench.work import PieceOfWork


def events(kind, work, until, originals=None, **choices):
    """Up to the one that has this key, so that no figure is drawn."""
    work = work if isinstance(work, PieceOfWork) else PieceOfWork(work)
    found = {}
    for event in JOBS[kind](Job(kind, work, {"file": 0, "top": 0, "left": 0} | choices, originals or Originals())):
        found |= event
        if until in found:
            break
    return found


def content_of(attachment):
    return base64.b64decode(attachment["content"])


def unzipped(attachment):
    with zipfile.ZipFile(io.BytesIO(content_of(attachment))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run_shown(command, shown, work, *more):
    """Downloads the copies into the current folder, and gives what the last line prints."""
    files = {file.key: file for file in work.files}
    for copy in shown["copies"]:
        if "inputs" in copy:
            contents = folder_of_copies(Fields.parse(json.dumps(copy["inputs"])).work(files.get).inputs)
        else:
            contents = {copy["name"]: copy["text"].encode() if "text" in copy else files[copy["file"]["key"]].content}
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
    *first, last = (typed(line)[1:] for line in shown["lines"])
    for words in [*first, [*last, *more]]:
        done = command(*words)
        assert done.exit_code == 0, done.stderr
    return done.stdout
