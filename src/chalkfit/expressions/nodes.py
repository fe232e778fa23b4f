"""Immutable expression graphs. Equal expressions are the same object, so shared parts are computed once."""

from __future__ import annotations

import math
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from chalkfit.expressions.operation import OPERATIONS


class Expr:
    """An operation on `args`, a constant, or a `Leaf`. `==` is identity, and the operators build nodes."""

    __slots__ = ("__weakref__", "args", "is_constant", "op", "value")
    __array_ufunc__ = None  # A NumPy number on the left defers to the operators below.

    op: str
    args: tuple[Expr, ...]
    value: Any  # a constant's number, or what tells a leaf from others of its kind
    is_constant: bool

    @property
    def is_test(self) -> bool:
        return self.op in OPERATIONS and OPERATIONS[self.op].is_test

    @property
    def is_smooth(self) -> bool:
        """Whether this node adds no kink or step to those of its arguments."""
        return self.op not in OPERATIONS or OPERATIONS[self.op].is_smooth

    def __add__(self, other: Operand) -> Expr:
        return call("+", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return call("+", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return call("-", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return call("-", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return call("*", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return call("*", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return call("/", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return call("/", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return call("^", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return call("^", other, self)

    def __neg__(self) -> Expr:
        return call("neg", self)

    def __lt__(self, other: Operand) -> Expr:
        return call("<", self, other)

    def __le__(self, other: Operand) -> Expr:
        return call("<=", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return call(">", self, other)

    def __ge__(self, other: Operand) -> Expr:
        return call(">=", self, other)

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})" if self.args else f"{self.value}"


Operand = Expr | float

_leaf_types: dict[str, type[Expr]] = {}
_existing: weakref.WeakValueDictionary[Hashable, Expr] = weakref.WeakValueDictionary()
_lock = threading.Lock()


class Leaf(Expr):
    """A node whose value comes from outside the algebra. Each stage adds its own kinds, with named fields."""

    __slots__ = ()
    kind: ClassVar[str]  # the `op` of its nodes
    # Whether it only chooses among the values of its first argument, and so has the same range.
    chooses: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _leaf_types[cls.kind] = cls


SomeLeaf = TypeVar("SomeLeaf", bound=Leaf)


class Routine(ABC):
    """A numerical method, such as a solver, that gives several results from one set of arguments, row by row.

    Each result is an `Output`, and has a key that only the routine understands.
    """

    @property
    @abstractmethod
    def is_smooth(self) -> bool:
        """Whether its results have no kink or step in the parameters."""

    @abstractmethod
    def run(self, keys: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        """These results, with NumPy's broadcasting. They are NaN where it fails."""

    @abstractmethod
    def partial(self, output: Output, position: int) -> Expr:
        """The derivative of a result by one of its arguments."""

    def simplify(self, key: Any, args: Sequence[Expr]) -> Expr | None:
        """The result, if it is known without running."""
        return None

    def with_routines(self, replacements: Mapping[Routine, Routine]) -> Routine:
        """Its own replacement, or itself with those that it runs replaced."""
        return replacements.get(self, self)


class Output(Leaf):
    """One result of a routine."""

    __slots__ = ()
    kind = "output"
    value: tuple[Routine, Any]

    @property
    def routine(self) -> Routine:
        return self.value[0]

    @property
    def key(self) -> Any:
        return self.value[1]

    @property
    def is_smooth(self) -> bool:
        return self.routine.is_smooth


class Symbol(Leaf):
    """A named input."""

    __slots__ = ()
    kind = "symbol"
    value: str

    @property
    def name(self) -> str:
        return self.value


def node(op: str, args: tuple[Expr, ...] = (), value: Hashable = None) -> Expr:
    """The one node with this content, without simplification."""
    key = (op, args, value)
    with _lock:
        found = _existing.get(key)
        if found is None:
            found = _existing[key] = _leaf_types.get(op, Expr)()
            found.op, found.args, found.value = key
            found.is_constant = op == "constant"
    return found


def make_leaf(leaf_type: type[SomeLeaf], value: Hashable, args: tuple[Expr, ...] = ()) -> SomeLeaf:
    """The one leaf of this type and content. Each type has a function of its own that calls this."""
    return cast(SomeLeaf, node(leaf_type.kind, args, value))


def constant(value: Operand) -> Expr:
    if isinstance(value, Expr):
        return value
    # Every NaN becomes the same object, and adding 0.0 turns -0.0 into 0.0, so that each has one node.
    return node("constant", value=math.nan if math.isnan(value) else float(value) + 0.0)


def symbol(name: str) -> Symbol:
    return make_leaf(Symbol, name)


def output(routine: Routine, key: Hashable, args: Sequence[Expr]) -> Expr:
    return routine.simplify(key, args) or make_leaf(Output, (routine, key), tuple(args))


ZERO = constant(0)
ONE = constant(1)
INFINITY = constant(math.inf)
MINUS_INFINITY = constant(-math.inf)


def call(op: str, *operands: Operand) -> Expr:
    """Apply one of `OPERATIONS`, folding constants and identities."""
    operation = OPERATIONS[op]
    args = tuple([operand if isinstance(operand, Expr) else constant(operand) for operand in operands])
    if args[0].is_constant and all(arg.is_constant for arg in args):
        with np.errstate(all="ignore"):
            return constant(float(operation.value(*(np.float64(arg.value) for arg in args))))
    simpler = operation.simplify(*args) if operation.simplify else None
    return simpler or node(op, args)


def log(x: Operand) -> Expr:
    return call("log", x)


def exp(x: Operand) -> Expr:
    return call("exp", x)


def ifelse(condition: Operand, yes: Operand, no: Operand) -> Expr:
    return call("ifelse", condition, yes, no)


def add_up(terms: Iterable[Operand]) -> Expr:
    return sum(map(constant, terms), ZERO)


def walk(*roots: Expr, stop: Callable[[Expr], bool] | None = None) -> list[Expr]:
    """Every distinct node, each after its arguments. Nodes that satisfy `stop` count as leaves."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    parents: list[Expr] = []
    waiting = [iter(roots)]
    while waiting:
        for current in waiting[-1]:
            if current not in seen:
                seen.add(current)
                if current.args and not (stop and stop(current)):
                    parents.append(current)
                    waiting.append(iter(current.args))
                    break
                order.append(current)
        else:
            waiting.pop()
            if parents:
                order.append(parents.pop())
    return order


def leaves(kind: type[SomeLeaf], *roots: Expr) -> list[SomeLeaf]:
    """The distinct leaves of one type, in the order in which they are written."""
    return [found for found in walk(*roots) if isinstance(found, kind)]


def depending_on(is_meant: Callable[[Expr], bool], *roots: Expr) -> set[Expr]:
    """The nodes that are meant, and those that hold one."""
    found: set[Expr] = set()
    for current in walk(*roots):
        if is_meant(current) or not found.isdisjoint(current.args):
            found.add(current)
    return found


def rebuild(original: Expr, args: Sequence[Expr]) -> Expr:
    """The same operation on other arguments."""
    if tuple(args) == original.args:
        return original
    if isinstance(original, Output):
        return output(original.routine, original.key, args)
    return call(original.op, *args) if original.op in OPERATIONS else node(original.op, tuple(args), original.value)


def substitute(root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    return substitute_all([root], replacements)[0]


def substitute_all(roots: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    changed: dict[Expr, Expr] = {}
    for current in walk(*roots, stop=replacements.__contains__):
        if current in replacements:
            changed[current] = replacements[current]
        elif not changed.keys().isdisjoint(current.args):
            changed[current] = rebuild(current, [changed.get(arg, arg) for arg in current.args])
    return [changed.get(root, root) for root in roots]


def with_routines(roots: Sequence[Expr], replacements: Mapping[Routine, Routine]) -> list[Expr]:
    """The same expressions, computed by other routines."""
    changed: dict[Expr, Expr] = {}
    for current in walk(*roots):
        args = [changed[arg] for arg in current.args]
        if isinstance(current, Output):
            changed[current] = output(current.routine.with_routines(replacements), current.key, args)
        else:
            changed[current] = rebuild(current, args)
    return [changed[root] for root in roots]
