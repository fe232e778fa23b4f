"""Bound expressions as Stan code. Vector forms are used wherever Stan has them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from chalkfit.backends.numpy.density import widest
from chalkfit.backends.stan.tails import TAIL_FUNCTIONS
from chalkfit.binding.leaves import per_row
from chalkfit.errors import ModelError
from chalkfit.expressions import Expr, walk
from chalkfit.expressions.functions import TESTS

# How tightly code binds: a part that binds less than its place demands gets brackets.
_OR, _AND, _TEST, _SUM, _PRODUCT, _SIGN, _ATOM = range(7)
_INFIX = {"or": ("||", _OR), "and": ("&&", _AND), "+": ("+", _SUM), "-": ("-", _SUM)}
_INFIX |= {"*": ("*", _PRODUCT), "/": ("/", _PRODUCT)} | {op: (op, _TEST) for op in ("<", "<=", ">", ">=", "==", "!=")}
_RENAMED = {"min": "fmin", "max": "fmax", "xlogy": "lmultiply", "log_ndtr": "std_normal_lcdf"}
_SCALAR_ONLY = {"ifelse", "xtimes", "log_ndtr", *TESTS, *TAIL_FUNCTIONS}
_LONGEST_STATEMENT = 500_000

Code = tuple[str, int]


def number(value: float) -> str:
    if not math.isfinite(value):
        return "not_a_number()" if math.isnan(value) else "positive_infinity()" if value > 0 else "negative_infinity()"
    return str(int(value)) if value == int(value) and abs(value) < 1e9 else repr(value)


class Writer:
    """Writes one block of a program. `lines` gathers the local variables that its expressions need."""

    def __init__(self, leaf: Callable[[Expr, bool], str], size: Callable[[int], str], new_name: Callable[[str], str]):
        self.lines: list[str] = []
        self.tails: set[str] = set()
        self._leaf, self._size, self._new_name = leaf, size, new_name
        self._locals: dict[Expr, str] = {}
        self._vectors: set[Expr] = set()

    def is_vector(self, expr: Expr) -> bool:
        return expr in self._vectors

    def write(self, roots: Sequence[Expr], names: Mapping[Expr, str] | None = None) -> list[str]:
        """Code for each root: a vector if it has rows, otherwise a scalar."""
        names = names or {}
        self._vectors |= per_row(*roots)
        uses = Counter(arg for current in walk(*roots) for arg in current.args) + Counter(roots)
        codes: dict[Expr, Code] = {}
        # Only what is computed unconditionally may become a variable: a branch not taken can be undefined.
        for current in self._eager(roots):
            if current in self._locals:
                codes[current] = self._locals[current], _ATOM
                continue
            is_looped = current in self._vectors and current.op in _SCALAR_ONLY
            if current.op in TESTS and current not in roots and not self._is_used_as_number(current, roots):
                continue
            codes[current] = self._inline(current) if current.op in _SCALAR_ONLY else self._combine(current, codes)
            if is_looped or (
                current.args and (current in names or (uses[current] > 1 and len(codes[current][0]) > 12))
            ):
                codes[current] = self._declare(current, codes[current][0], names.get(current, "part"), is_looped), _ATOM
        return [codes[root][0] for root in roots]

    def test(self, condition: Expr) -> str:
        """Code for a condition on row i."""
        self._vectors |= per_row(condition)
        return self._inline(condition, as_test=True)[0]

    def _eager(self, roots: Sequence[Expr]) -> list[Expr]:
        reached, stack = set(), list(roots)
        while stack:
            current = stack.pop()
            if current not in reached:
                reached.add(current)
                if current not in self._locals and current.op not in ("and", "or"):
                    stack += current.args[:1] if current.op in ("ifelse", "xtimes") else current.args
        return [current for current in walk(*roots) if current in reached]

    @staticmethod
    def _is_used_as_number(test: Expr, roots: Sequence[Expr]) -> bool:
        return any(test in current.args and current.op not in _SCALAR_ONLY for current in walk(*roots))

    def _declare(self, expr: Expr, code: str, wish: str, is_looped: bool) -> str:
        name = self._locals[expr] = self._new_name(wish)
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
            return tests.get(expr) or (f"{_within(codes[expr], _SUM)} != 0", _TEST)

        for current in walk(root, stop=lambda expr: expr in self._locals or expr.op == "sum"):
            args = [codes.get(arg, ("", _ATOM)) for arg in current.args]
            if current in self._locals:
                code = self._locals[current] + "[i]" * (current in self._vectors), _ATOM
            elif current.op == "sum":
                code = self.write([current])[0], _PRODUCT
            elif current.op in ("data", "slot"):
                code = self._leaf(current, True), _ATOM
            elif current.op in TESTS:
                operands = [truth(arg) for arg in current.args] if current.op in ("and", "or", "not") else args
                negated = f"!({operands[0][0]})", _SIGN
                tests[current] = negated if current.op == "not" else _infix(current.op, operands[0], operands[1])
                code = f"({tests[current][0]} ? 1.0 : 0.0)", _ATOM
            elif current.op == "ifelse":
                # Stan divides whole numbers as integers.
                yes, no = (text + ".0" * text.lstrip("-").isdigit() for text, _ in args[1:])
                code = f"({truth(current.args[0])[0]} ? {yes} : {no})", _ATOM
            elif current.op == "xtimes":
                code = f"({_within(args[0], _SUM)} == 0 ? 0.0 : {_infix('*', args[0], args[1])[0]})", _ATOM
            else:
                code = self._plain(current, args, elementwise=False)
            if len(code[0]) > _LONGEST_STATEMENT:
                raise ModelError("A branch of an ifelse is too large to write out for Stan. Simplify it.")
            codes[current] = code
        return truth(root) if as_test else codes[root]

    def _combine(self, current: Expr, codes: Mapping[Expr, Code]) -> Code:
        if current.op in ("data", "slot"):
            return self._leaf(current, False), _ATOM
        args = [codes[arg] for arg in current.args]
        if current.op == "sum":
            return (f"sum({args[0][0]})", _ATOM) if current.args[0] in self._vectors else _infix("*", args[1], args[0])
        vectors = [arg in self._vectors for arg in current.args]
        return self._plain(current, args, elementwise=all(vectors) if current.op == "*" else any(vectors[1:]))

    def _plain(self, current: Expr, args: list[Code], elementwise: bool) -> Code:
        if current.is_constant:
            return number(current.value), _SIGN if current.value < 0 else _ATOM
        if current.op in _INFIX:
            return _infix(current.op, args[0], args[1], "." * (elementwise and current.op in "*/"))
        if current.op == "neg":
            return f"-{_within(args[0], _ATOM)}", _SIGN
        if current.op == "^" and current.args[1].is_constant and current.args[1].value == 2:
            return f"square({args[0][0]})", _ATOM
        if current.op in TAIL_FUNCTIONS:
            self.tails.add(current.op)
        name = "pow" if current.op == "^" else _RENAMED.get(current.op, current.op)
        return f"{name}({', '.join(text for text, _ in args)})", _ATOM


def _infix(op: str, left: Code, right: Code, prefix: str = "") -> Code:
    sign, strength = _INFIX[op]
    return f"{_within(left, strength + (strength == _TEST))} {prefix}{sign} {_within(right, strength + 1)}", strength


def _within(code: Code, strength: int) -> str:
    return code[0] if code[1] >= strength else f"({code[0]})"
