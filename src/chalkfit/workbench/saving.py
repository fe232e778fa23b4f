"""A piece of work as one file: a zip of its text, its options and its data. See docs/reference/formats.md."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import PureWindowsPath

from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.storage.archive import read_member
from chalkfit.tables.capacity import MAX_BYTES
from chalkfit.tables.formats.archives import DAMAGE
from chalkfit.workbench.requests import MOST_FILES, REQUEST_BYTES, Fields
from chalkfit.workbench.work import DataFile, PieceOfWork

ENDING = ".chalkwork"
# Room for all the data that a piece of work may have, even if they do not compress.
WORK_BYTES = MAX_BYTES + 10_000_000

_FORMAT = "chalkfit work"
# Raised only when an older reader would misread a file. New keys do not need that.
_VERSION = 1
_MANIFEST = "work.json"
_MANIFEST_BYTES = 2 * REQUEST_BYTES  # It is indented, and lists the files.


def pack_work(work: PieceOfWork) -> bytes:
    files = {f"files/{n}/{inside_a_folder(file.name)}": file for n, file in enumerate(work.files, 1)}
    listed = [{"member": member, "key": file.key, "name": file.name} for member, file in files.items()]
    manifest = {"format": _FORMAT, "version": _VERSION, "work": work.to_dict(), "files": listed}
    text = json.dumps(manifest, indent=1, ensure_ascii=False).encode(errors="replace")
    return zipped({_MANIFEST: text} | {member: file.content for member, file in files.items()})


def unpack_work(content: bytes, name: str) -> PieceOfWork:
    """`name` is the file's, for messages."""
    damaged = OptionError(f"{name} is not a piece of work that the workbench saved, or it is damaged. Try a copy.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if archive.getinfo(_MANIFEST).file_size > _MANIFEST_BYTES:
                raise damaged
            manifest = Fields.parse(read_member(archive, _MANIFEST))
            if manifest.one("format", str) != _FORMAT:
                raise damaged
            if manifest.whole("version", _VERSION) <= _VERSION:
                return manifest.inner("work").work(_files(archive, manifest).__getitem__)
    except (*DAMAGE, ChalkfitError, OSError):
        raise damaged from None
    raise OptionError(f"{name} was saved by a later version of chalkfit. Install that to open it.")


def _files(archive: zipfile.ZipFile, manifest: Fields) -> dict[str, DataFile]:
    listed = [Fields(entry) for entry in manifest.several("files", dict)]
    members = [entry.one("member", str, "") for entry in listed]
    # A small zip can unpack to any size.
    if len(members) > MOST_FILES or sum(archive.getinfo(member).file_size for member in members) > MAX_BYTES:
        raise ValueError("too large")
    return {
        entry.one("key", str): DataFile(entry.one("name", str, "data"), read_member(archive, member))
        for entry, member in zip(listed, members, strict=True)
    }


def zipped(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def inside_a_folder(name: str) -> str:
    """A name comes from the page, and must not lead out of the folder when that is unpacked."""
    path = PureWindowsPath(name)
    return "/".join(part for part in path.parts if part != path.anchor and part.strip(". ")) or "data"
