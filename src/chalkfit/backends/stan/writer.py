"""Bound expressions as Stan code. Vector forms are used wherever Stan has them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from chalkfit.backends.numpy.density import widest
from chalkfit.backends.stan.tails import TAIL_FUNCTIONS
from chalkfit.backends.stan.voigt import VOIGT
from chalkfit.binding.leaves import BoundLeaf, per_row
from chalkfit.errors import ModelError
from chalkfit.expressions import OPERATIONS, Expr, Output, walk
from chalkfit.expressions.spellings import Precedence, StanCall, StanOperator

# In characters. Shared parts inside a branch are written out at each use, so its code can grow exponentially.
_MAX_STATEMENT = 500_000
# In characters. A repeated part that is no longer than this reads better in place than as a variable.
_SHORT_CODE = 12
# Stan's integers have 32 bits, so a larger whole number is written as a real one.
_MAX_INTEGER = 1e9

# The source of each operation that a program must define for itself.
OWN_FUNCTIONS = TAIL_FUNCTIONS | {"voigt": VOIGT}


class Code(NamedTuple):
    text: str
    precedence: int = Precedence.ATOM

    def within(self, precedence: int) -> str:
        """The text, in brackets if it binds less tightly than its place demands."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def number(value: float) -> str:
    if math.isnan(value):
        return "not_a_number()"
    if math.isinf(value):
        return "positive_infinity()" if value > 0 else "negative_infinity()"
    is_integer = value == int(value) and abs(value) < _MAX_INTEGER
    return str(int(value)) if is_integer else repr(value)


class Routines(Protocol):
    """Writes what has no formula: states and roots."""

    def solve_states(self, writer: "Writer", roots: Sequence[Expr], names: Mapping[Expr, str]) -> None:
        """Adds the lines that solve for the states in these expressions, and tells the writer their code."""

    def call_root(self, root: Output, args: Sequence[str]) -> str:
        """Code for one row."""

    def name_of_root(self, root: Output) -> str:
        """As in the model."""


class Writer:
    """Writes one block of a program. `lines` gathers the local variables that its expressions need."""

    def __init__(
        self,
        leaf: Callable[[BoundLeaf, bool], str],
        size: Callable[[int], str],
        new_name: Callable[[str], str],
        routines: Routines | None = None,
    ):
        """`leaf` writes a leaf, whole or for row i. `size` names a count of rows. `new_name` gives an identifier."""
        self.lines: list[str] = []
        self.functions: set[str] = set()  # those of `OWN_FUNCTIONS` that it has called
        self._leaf = leaf
        self._size = size
        self.new_name = new_name
        self._routines = routines
        self._locals: dict[Expr, str] = {}
        self._vectors: set[Expr] = set()

    def is_vector(self, expr: Expr) -> bool:
        return expr in self._vectors

    def knows(self, expr: Expr) -> bool:
        return expr in self._locals

    def learn(self, codes: Mapping[Expr, str]) -> None:
        """Takes note of the variables, or elements of them, that hold these expressions."""
        self._locals.update(codes)

    def write(
        self, roots: Sequence[Expr], names: Mapping[Expr, str] | None = None, assigned: bool = False
    ) -> list[str]:
        """Code for each root: a vector if it has rows, otherwise a scalar. `assigned` if it goes into a variable."""
        names = names or {}
        self._prepare(roots, names)
        open_nodes = [current for current in walk(*roots, stop=self._is_solved) if not self._is_solved(current)]
        uses = Counter(arg for current in open_nodes for arg in current.args) + Counter(roots)
        codes: dict[Expr, Code] = {}
        for current in self._eager(roots):
            if current in self._locals:
                codes[current] = Code(self._locals[current])
                continue
            if current.is_test and current not in roots and not self._is_used_as_number(current, roots):
                continue
            is_scalar_only = _is_scalar_only(current)
            code = self._inline(current) if is_scalar_only else self._combine(current, codes)
            is_looped = is_scalar_only and current in self._vectors
            is_repeated = uses[current] > 1 and len(code.text) > _SHORT_CODE
            if isinstance(current, Output) and (is_looped or not (assigned and current in roots)):
                assert self._routines
                code = Code(self._declare(current, code.text, self._routines.name_of_root(current), is_looped))
            elif is_looped or (current.args and (current in names or is_repeated)):
                code = Code(self._declare(current, code.text, names.get(current, "part"), is_looped))
            codes[current] = code
        return [codes[root].text for root in roots]

    def test(self, condition: Expr) -> str:
        """Code for a condition on row i."""
        self._prepare([condition], {})
        return self._inline(condition, as_test=True).text

    def of_row(self, expr: Expr) -> str:
        """Code for a number on row i."""
        self._prepare([expr], {})
        return self._inline(expr).text

    def _prepare(self, roots: Sequence[Expr], names: Mapping[Expr, str]) -> None:
        """States are solved for first, even those within a branch, since many rows share a trajectory."""
        self._vectors |= per_row(*roots)
        if self._routines:
            self._routines.solve_states(self, roots, names)

    def _is_solved(self, expr: Expr) -> bool:
        return isinstance(expr, Output) and expr in self._locals

    def _eager(self, roots: Sequence[Expr]) -> list[Expr]:
        """What is computed unconditionally. Only that may become a variable: a branch not taken can be undefined."""
        reached: set[Expr] = set()
        stack = list(roots)
        while stack:
            current = stack.pop()
            if current not in reached:
                reached.add(current)
                if current not in self._locals and current.op not in ("and", "or"):
                    stack += current.args[:1] if current.op in ("ifelse", "xtimes") else current.args
        return [current for current in walk(*roots) if current in reached]

    @staticmethod
    def _is_used_as_number(test: Expr, roots: Sequence[Expr]) -> bool:
        return any(test in current.args and not _is_scalar_only(current) for current in walk(*roots))

    def _declare(self, expr: Expr, code: str, wish: str, is_looped: bool) -> str:
        name = self._locals[expr] = self.new_name(wish)
        if expr not in self._vectors:
            self.lines.append(f"real {name} = {code};")
            return name
        size = self._size(widest(expr))
        if is_looped:
            self.lines += [f"vector[{size}] {name};", f"for (i in 1:{size}) {name}[i] = {code};"]
        else:
            self.lines.append(f"vector[{size}] {name} = {code};")
        return name

    def _inline(self, root: Expr, as_test: bool = False) -> Code:
        """Scalar code for row i, in one expression."""
        codes: dict[Expr, Code] = {}
        tests: dict[Expr, Code] = {}

        def truth(expr: Expr) -> Code:
            return tests.get(expr) or Code(f"{codes[expr].within(Precedence.SUM)} != 0", Precedence.COMPARISON)

        for current in walk(root, stop=lambda expr: expr in self._locals or expr.op == "sum"):
            # The walk does not enter a variable or a sum, so their arguments have no code.
            args = [codes[arg] for arg in current.args if arg in codes]
            if current in self._locals:
                name = self._locals[current]
                code = Code(f"{name}[i]" if current in self._vectors else name)
            elif current.op == "sum":
                code = Code(self.write([current])[0], Precedence.PRODUCT)
            elif isinstance(current, BoundLeaf):
                code = Code(self._leaf(current, True))
            elif isinstance(current, Output):
                assert self._routines
                code = Code(self._routines.call_root(current, [arg.text for arg in args]))
            elif current.is_test:
                operands = [truth(arg) for arg in current.args] if current.op in ("and", "or", "not") else args
                tests[current] = self._spelt(current.op, operands)
                code = Code(f"({tests[current].text} ? 1.0 : 0.0)")
            elif current.op == "ifelse":
                code = Code(f"({truth(current.args[0]).text} ? {_as_real(args[1])} : {_as_real(args[2])})")
            elif current.op == "xtimes":
                code = Code(f"({args[0].within(Precedence.SUM)} == 0 ? 0.0 : {self._spelt('*', args).text})")
            else:
                code = self._plain(current, args, elementwise=False)
            if len(code.text) > _MAX_STATEMENT:
                raise ModelError("A branch of an ifelse is too large to write out for Stan. Simplify it.")
            codes[current] = code
        return truth(root) if as_test else codes[root]

    def _combine(self, current: Expr, codes: Mapping[Expr, Code]) -> Code:
        """Code for all rows at once, from that of the arguments."""
        if isinstance(current, BoundLeaf):
            return Code(self._leaf(current, False))
        args = [codes[arg] for arg in current.args]
        is_vector = [arg in self._vectors for arg in current.args]
        if current.op == "sum":
            summand, count = args
            return Code(f"sum({summand.text})") if is_vector[0] else self._spelt("*", [count, summand])
        spelling = OPERATIONS[current.op].stan if args else None
        if any(is_vector[1:]) and isinstance(spelling, StanCall) and not spelling.takes_any_mix:
            size = self._size(widest(current))
            pairs = zip(args, is_vector, strict=True)
            args = [arg if has_rows else Code(f"rep_vector({arg.text}, {size})") for arg, has_rows in pairs]
        # Without a dot, Stan takes a product of vectors, or a division by one, for matrix algebra.
        elementwise = (current.op == "*" and all(is_vector)) or (current.op == "/" and is_vector[1])
        return self._plain(current, args, elementwise)

    def _plain(self, current: Expr, args: list[Code], elementwise: bool) -> Code:
        if current.is_constant:
            return Code(number(current.value), Precedence.SIGN if current.value < 0 else Precedence.ATOM)
        if current.op == "^" and current.args[1].is_constant and current.args[1].value == 2:
            return Code(f"square({args[0].text})")
        return self._spelt(current.op, args, elementwise)

    def _spelt(self, op: str, args: list[Code], elementwise: bool = False) -> Code:
        """As the operation's record spells it."""
        if op in OWN_FUNCTIONS:
            self.functions.add(op)
        spelling = OPERATIONS[op].stan
        if isinstance(spelling, StanOperator):
            return _prefix(spelling, args[0]) if len(args) == 1 else _infix(spelling, args[0], args[1], elementwise)
        texts = [arg.text for arg in args]
        if isinstance(spelling, StanCall) and spelling.template:
            return Code(spelling.template.format(*texts))
        return Code(f"{op}({', '.join(texts)})")


def _is_scalar_only(expr: Expr) -> bool:
    if isinstance(expr, Output):
        return True
    spelling = OPERATIONS[expr.op].stan if expr.args else None
    return spelling is not None and not spelling.takes_vectors


def _as_real(code: Code) -> str:
    """Stan divides whole numbers as integers."""
    return f"{code.text}.0" if code.text.lstrip("-").isdigit() else code.text


def _prefix(operator: StanOperator, operand: Code) -> Code:
    return Code(f"{operator.sign}{operand.within(Precedence.ATOM)}", operator.precedence)


def _infix(operator: StanOperator, left: Code, right: Code, elementwise: bool) -> Code:
    sign = f".{operator.sign}" if elementwise else operator.sign
    tighter = operator.precedence + 1
    # Operators group from the left, but a chain of comparisons would mislead.
    on_left = tighter if operator.precedence is Precedence.COMPARISON else operator.precedence
    return Code(f"{left.within(on_left)} {sign} {right.within(tighter)}", operator.precedence)
