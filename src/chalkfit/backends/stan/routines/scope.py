"""The names and the code within one Stan function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Never

from chalkfit.backends.stan.names import Names
from chalkfit.backends.stan.writer import Routines, Writer
from chalkfit.expressions import Expr

# Stan has no way to ask for a number alone. But floor passes no gradient on, and in these units it changes no digit.
WITHOUT_GRADIENT = """\
// The same number, as a constant for the gradient.
real without_gradient(real x) {
  if (abs(x) < 1e-290) return 0;
  if (is_inf(x)) return x > 0 ? positive_infinity() : negative_infinity();
  real last_digit = exp2(floor(log2(abs(x))) - 53);
  return floor(x / last_digit) * last_digit;
}"""


class StanFunction(NamedTuple):
    """What a caller must know. The arguments are those of the routine, and then the tables."""

    name: str
    tables: tuple[str, ...]  # the matrices of doses, by their names in the data block

    def call(self, args: Iterable[str]) -> str:
        return f"{self.name}({', '.join((*args, *self.tables))})"


@dataclass(frozen=True)
class FunctionScope:
    names: Names
    routines: Routines
    keep: Callable[[Writer], None]  # is told of each writer, for the sake of the functions that it calls

    def write(
        self, exprs: Sequence[Expr], known: Mapping[Expr, str], names: Mapping[Expr, str] | None = None
    ) -> tuple[list[str], list[str]]:
        """Lines that declare variables, and code for each expression. `known` has the code for their symbols."""
        writer = Writer(_no_rows, _no_rows, self.names.new, self.routines)
        writer.learn(known)
        self.keep(writer)
        return writer.lines, writer.write(exprs, names)


def _no_rows(*_: object) -> Never:
    raise AssertionError("Data and parameters enter a function only as its arguments.")


def declarations(function: StanFunction, inputs: Sequence[str]) -> list[str]:
    """Of its inputs and its tables."""
    return [*(f"real {name}" for name in inputs), *(f"data matrix {table}" for table in function.tables)]


def block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in body), "}"]


def vector_of(codes: Iterable[str]) -> str:
    return f"[{', '.join(codes)}]'"
