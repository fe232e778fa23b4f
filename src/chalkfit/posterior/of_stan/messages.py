"""What Stan says when it cannot compile or run a program, made fit to show."""

import re
from dataclasses import dataclass

from chalkfit.arrays import Floats
from chalkfit.posterior.of_stan.text import FATAL, StanProgram
from chalkfit.printable import printable

# Wrong indices and sizes, as opposed to values that a function does not allow. stanli gives only the words, not the
# type of the exception. The user's own strings cannot match, since `StanProgram.code` takes them out.
_FAULT = re.compile(
    r"(index|element|slice).* out of |out of bounds|same size|must match|mismatch|incompatible|unsupported|^" + FATAL
)
# The part of stanli that a message comes from, which says nothing to the user.
_ORIGIN = re.compile(r"^stanli [\w ]+: (runtime-control region: )?")
_LONGEST = 500  # characters; a message may hold a whole vector
_LONGEST_CONTEXT = 60  # characters of the code around what is unsupported; enough to name it


@dataclass(frozen=True)
class Complaint:
    """What Stan said at one point."""

    point: Floats
    text: str
    is_fault: bool  # an error in the program, and not just a value that it rejects


def is_fault(message: str) -> bool:
    """Whether it tells of an error in the program, and not just of a value that is rejected."""
    return bool(_FAULT.search(message))


def complaint_about(point: Floats, message: str, program: StanProgram) -> Complaint:
    return Complaint(point.copy(), in_plain_words(message, program), is_fault(message))


def in_plain_words(message: str, program: StanProgram) -> str:
    """On one line, with the program's own strings, and without a full stop."""
    said, _, context = _ORIGIN.sub("", message).partition(" | in: ")
    said = said.strip()
    if "JacobianPE" in message:
        said += " (jacobian +=)"
    elif context and "unsupported" in said:
        said += f" ({context[:_LONGEST_CONTEXT]})"
    return printable(program.with_strings(said))[:_LONGEST].rstrip(" .!")
