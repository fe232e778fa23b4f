"""A bound model as a Stan program with its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.stan.names import Names, comment
from chalkfit.backends.stan.series import filter_function
from chalkfit.backends.stan.writer import OWN_FUNCTIONS, Writer, number
from chalkfit.binding.leaves import DataLeaf, SlotLeaf, data, data_values, fold, known_values, per_row, slot, uncertain
from chalkfit.binding.level_sums import over_levels
from chalkfit.binding.series import Series
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.distributions import BERNOULLI, BINOMIAL
from chalkfit.distributions.distribution import Member, Truncated, untruncated
from chalkfit.errors import listing
from chalkfit.expressions import (
    INFINITY,
    MINUS_INFINITY,
    ONE,
    ZERO,
    Expr,
    Output,
    call,
    constant,
    leaves,
    log,
    rebuild,
    substitute,
    walk,
)
from chalkfit.expressions.intervals import settle_tests
from chalkfit.series.lanes import rows_in_lanes, whole_series
from chalkfit.transforms.coordinates import Coordinates, Transform
from chalkfit.transforms.shifting import ShiftedModel

if TYPE_CHECKING:
    from chalkfit.backends.stan.routines.library import Library

_LARGEST_INTEGER = 2**31 - 1  # Stan's integers have 32 bits
# A term with fewer rows keeps Stan's own distribution, since sufficient statistics would save little.
_FEWEST_ROWS_TO_REDUCE = 20
# Those of each level take more operations, whose overhead is that of some hundred rows.
_FEWEST_ROWS_FOR_LEVEL_SUMS = 1_000
# Marks the leaf of a parameter's free coordinates. No name in a model has a space.
_RAW = " raw"


@dataclass(frozen=True)
class WrittenProgram:
    code: str
    data: dict[str, Any]
    # The parameters that the program declares by their free coordinates. Its vector is ordered as ours.
    raw: frozenset[str]
    has_own_functions: bool


class LikelihoodParts(NamedTuple):
    terms: Sequence[Term]
    beside_the_terms: Expr  # the sum over the rows whose hidden values are integrated out


def write_program(
    coordinates: Coordinates, for_reading: bool, other: LikelihoodParts | None = None, typical: Floats | None = None
) -> WrittenProgram:
    """A program for reading follows the model's lines.

    The other kind is for speed: it has sufficient statistics in place of rows, and no derived quantities.
    `other` takes the place of the model's own likelihoods. The solver for any states, and their sizes, are chosen at
    `typical` values of the parameters, or else at the priors' medians.
    """
    likelihood = other or LikelihoodParts(coordinates.bound.likelihoods, ZERO)
    return _Program(coordinates, for_reading, typical).build(likelihood)


class _Program:
    def __init__(self, coordinates: Coordinates, for_reading: bool, typical: Floats | None) -> None:
        self._bound = coordinates.bound
        self._transforms = coordinates.transforms
        self._order = coordinates.order
        self._for_reading = for_reading
        self._names = Names()
        # Identifiers, by the names in the model.
        self._parameters = {name: self._names.new(name) for name in self._transforms}
        self._derived = {name: self._names.new(name) for name in self._bound.derived if for_reading}
        self._raw: dict[str, str] = {}
        # The data block: its values, its lines, and the identifier of each thing that it already holds.
        self._data: dict[str, Any] = {}
        self._declarations: list[str] = []
        self._known: dict[Any, str] = {}
        self._writers: list[Writer] = []
        self._filters: list[str] = []  # the functions that integrate random curves out
        self._library = self._library_of_routines(typical)

    def _library_of_routines(self, typical: Floats | None) -> "Library | None":
        if not self._bound.model.solves:
            return None
        from chalkfit.backends.stan.routines.library import Library

        return Library(self._bound, typical, self._names.new, self._add_data, self._size)

    def build(self, likelihood: LikelihoodParts) -> WrittenProgram:
        transformed, model, generated = self._writer(), self._writer(), self._writer()
        declared = {name: self._declare(name, self._transforms[name], transformed) for name in self._order}
        for term in self._bound.priors:
            self._add_term(model, term)
        for name in self._raw:
            self._add_jacobian(model, self._transforms[name])
        if self._bound.jeffreys is not ZERO:
            model.lines.append(comment("Jeffreys prior: half the log determinant of the Fisher information"))
            self._add(model, self._bound.jeffreys)
        self._add(model, likelihood.beside_the_terms)
        for term in self._library.prepared(likelihood.terms) if self._library else likelihood.terms:
            if term.series:
                self._add_series(model, term, term.series)
            else:
                self._add_term(model, term)
        for name, identifier in self._derived.items():
            definition = self._bound.model.definitions[name]
            self._assign(generated, identifier, self._bound.derived[name], definition.index)

        writers = [*self._writers, *(self._library.writers if self._library else ())]
        used = sorted(set().union(*(writer.functions for writer in writers)))
        functions = [*(OWN_FUNCTIONS[name] for name in used), *self._filters]
        functions += self._library.sources() if self._library else []
        blocks = {
            "functions": [line for function in functions for line in function.strip().splitlines()],
            "data": self._declarations,
            "parameters": [declared[name] for name in self._transforms],
            "transformed parameters": transformed.lines,
            "model": model.lines,
            "generated quantities": generated.lines,
        }
        text = [comment(f"Written by chalkfit from {self._bound.model.source.name}.")]
        for title, lines in blocks.items():
            if lines:
                text += [f"{title} {{", *(f"  {line}" for line in lines), "}"]
        return WrittenProgram("\n".join(text) + "\n", self._data, frozenset(self._raw), bool(functions))

    def _writer(self) -> Writer:
        self._writers.append(Writer(self._leaf, self._size, self._names.new, self._library))
        return self._writers[-1]

    def _add_data(self, key: Any, wish: str, kind: str, value: Any, remark: str = "") -> str:
        """The identifier of an entry of the data block, which is declared the first time that its `key` comes."""
        if key not in self._known:
            name = self._names.new(wish)
            self._known[key] = name
            self._data[name] = value
            self._declarations.append(_with_remark(f"{kind} {name};", remark))
        return self._known[key]

    def _size(self, count: int, wish: str = "N") -> str:
        """The identifier of an integer in the data block with this value."""
        return self._add_data(count, wish, "int<lower=0>", count)

    def _leaf(self, leaf: Expr, of_row: bool) -> str:
        """The code for a column or a parameter: all its rows, or with `of_row` only row i."""
        row = "[i]" if of_row else ""
        if isinstance(leaf, DataLeaf):
            return self._column(leaf) + row
        assert isinstance(leaf, SlotLeaf)
        return self._parameter(leaf, row)

    def _column(self, leaf: DataLeaf) -> str:
        declared = self._bound.model.columns.get(leaf.name)
        remark = declared.header if declared and declared.header != leaf.name else ""
        kind = f"vector[{self._size(leaf.row_count)}]"
        return self._add_data(leaf, leaf.name or "known", kind, leaf.values, remark)

    def _parameter(self, leaf: SlotLeaf, row: str) -> str:
        name, array = leaf.name, leaf.positions
        is_raw = name not in self._parameters
        parameter = self._bound.parameters[name.removesuffix(_RAW)]
        identifier = self._raw[parameter.name] if is_raw else self._parameters[name]
        levels = array - parameter.positions[0] + 1
        if len(parameter.positions) == 1:
            return identifier
        if not array.ndim:
            return f"{identifier}[{levels}]"
        if np.array_equal(array, parameter.positions):
            return identifier + row
        wish = "_".join(parameter.declared.index)
        kind = f"array[{self._size(len(array))}] int<lower=1>"
        level_of_row = self._add_data(levels.tobytes(), wish, kind, levels)
        return f"{identifier}[{level_of_row}{row}]"

    def _type(self, index: tuple[str, ...], bounds: str = "") -> str:
        count = len(self._bound.layout.levels[index])
        if count == 1:
            return f"real{bounds}"
        size = self._size(count, "_".join(("N", *index)))
        return f"vector{bounds}[{size}]"

    def _declare(self, name: str, transform: Transform, transformed: Writer) -> str:
        """The line for the parameters block. Where Stan cannot do the transform, `transformed` gets it."""
        parameter = transform.parameter
        index = parameter.declared.index
        levels = ", ".join(" ".join(key) for key in self._bound.layout.levels[index])
        remark = f"by level: {levels}" if index else ""
        if self._is_plain(transform):
            bounds = [
                f"{side}={number(end.value) if end.is_constant else self._leaf(end, False)}"
                for side, end in (("lower", parameter.lower), ("upper", parameter.upper))
                if end not in (INFINITY, MINUS_INFINITY)
            ]
            kind = self._type(index, f"<{', '.join(bounds)}>" if bounds else "")
            return _with_remark(f"{kind} {self._parameters[name]};", remark)
        self._raw[name] = self._names.new(f"{name}_raw")
        value, _ = self._from_raw(transform)
        self._assign(transformed, self._parameters[name], value, index)
        return _with_remark(f"{self._type(index)} {self._raw[name]};", remark)

    def _is_plain(self, transform: Transform) -> bool:
        """Whether the transform is no more than bounds that Stan's parameters block can state."""
        parameter = transform.parameter
        ends = parameter.lower, parameter.upper
        are_simple = all(end.is_constant or (isinstance(end, SlotLeaf) and end.name not in self._raw) for end in ends)
        is_real_with_vector_bounds = len(parameter.positions) == 1 and bool(per_row(*ends))
        is_moved = transform.spread or transform.offset is not ZERO
        return are_simple and not is_moved and not is_real_with_vector_bounds

    @staticmethod
    def _from_raw(transform: Transform) -> tuple[Expr, Expr]:
        """The parameter's value from its free coordinates, and the log Jacobian of that map."""
        own = transform.parameter.slot
        raw = slot(own.name + _RAW, own.positions)
        value, slope = transform.bounds.bounded(transform.offset + transform.multiplier * raw)
        return value, slope + log(transform.multiplier)

    def _assign(self, writer: Writer, identifier: str, expr: Expr, index: tuple[str, ...]) -> None:
        (code,) = writer.write([expr], assigned=True)
        count = len(self._bound.layout.levels[index])
        if count > 1 and not writer.is_vector(expr):
            code = f"rep_vector({code}, {self._size(count)})"
        elif count <= 1 and writer.is_vector(expr):
            code = f"sum({code})"  # A vector of one element becomes a real.
        writer.lines.append(f"{self._type(index)} {identifier} = {code};")
        if isinstance(expr, Output) and (count > 1) == writer.is_vector(expr):
            writer.learn({expr: identifier})

    def _add_jacobian(self, writer: Writer, transform: Transform) -> None:
        writer.lines.append(comment(f"Jacobian of the map from {self._raw[transform.parameter.name]}"))
        self._add(writer, self._from_raw(transform)[1], len(transform.parameter.positions))

    def _add(self, writer: Writer, expr: Expr, size: int = 1, term: Term | None = None) -> None:
        """Adds the sum of `expr` over `size` rows to the target, unless it is a constant."""
        if uncertain(expr):
            summed = call("sum", expr, size) if expr in per_row(expr) else size * expr
            writer.lines.append(f"target += {self._write(writer, [summed], term)[0]};")

    def _write(self, writer: Writer, exprs: Sequence[Expr], term: Term | None) -> list[str]:
        """For reading, the parts that the term's definitions name keep their names."""
        if self._for_reading:
            names = term.definitions if term else {}
            return writer.write(exprs, {expr: name for expr, name in names.items() if name not in self._derived})
        return writer.write([_with_products(expr) for expr in fold(exprs)])

    def _add_term(self, writer: Writer, term: Term) -> None:
        """With Stan's own distribution where that serves, and otherwise as a formula."""
        base = untruncated(term.distribution)
        (reduced,) = fold([total(_with_shared_values(term.formula), len(term))])
        if by_level := self._over_levels(term, reduced):
            self._add(writer, by_level)
            return
        spelling = None
        if (
            isinstance(base, Member)
            and not term.side
            # Stan's own distribution would add the origins back, and round.
            and not isinstance(self._bound, ShiftedModel)
            and (self._for_reading or len(term) < _FEWEST_ROWS_TO_REDUCE or bool(per_row(reduced)))
        ):
            spelling = self._spelling(writer, term, base)
        # Stan's own distribution checks its support and its arguments, but knows nothing of a truncation.
        is_checked_by_stan = spelling is not None and base is term.distribution
        if term.condition is not ONE and not is_checked_by_stan:
            self._add_condition(writer, term)
        if spelling:
            writer.lines.append(spelling)
            if isinstance(term.distribution, Truncated):
                log_mass = settle_tests(term.distribution.log_mass(), self._bound.range_of)
                self._add(writer, -log_mass, len(term), term)
        elif not self._for_reading:
            self._add(writer, reduced)
        elif uncertain(term.formula):
            kind = {0: "", -1: ", rows below a limit", 1: ", rows above a limit"}[term.side]
            if term.has_floor:
                kind = ", rows between two limits"
            writer.lines.append(comment(f"{term.name} ~ {base.name}{kind}"))
            self._add(writer, term.formula, len(term), term)

    def _over_levels(self, term: Term, reduced: Expr) -> Expr | None:
        is_wanted = len(term) >= _FEWEST_ROWS_FOR_LEVEL_SUMS and not (self._for_reading or self._library)
        return over_levels(reduced, len(term)) if is_wanted and term.condition is ONE else None

    def _add_series(self, writer: Writer, term: Term, series: Series) -> None:
        name = self._names.new(f"{term.name}_given_curves")
        self._filters.append(filter_function(name, [curve.kernel for curve in series.curves]))
        goes_on = np.diff(data_values(series.labels), prepend=-1) == 0
        gaps = data("gap", np.diff(data_values(series.positions), prepend=0) * goes_on)
        places, is_real = rows_in_lanes(whole_series(~goes_on), len(term))
        kind = f"array[{self._size(places.size)}] int<lower=1>"
        arguments = [
            self._size(places.shape[1], "lanes"),
            self._add_data(("places", term.name), "places", kind, places.ravel() + 1),
            self._column(data("weights", is_real.ravel().astype(float))),
        ]
        if term.condition is not ONE:
            self._add_condition(writer, term)
        exprs = [term.residual, term.noise, data("goes_on", goes_on.astype(float))]
        exprs += [expr for curve in series.curves for expr in (curve.load, gaps / curve.length)]
        for expr, code in zip(exprs, self._write(writer, exprs, term), strict=True):
            arguments.append(code if expr in per_row(expr) else f"rep_vector({code}, {self._size(len(term))})")
        curves = listing(curve.name for curve in series.curves)
        writer.lines.append(comment(f"{term.name}, with {curves} integrated out. Rows are sorted along each curve."))
        writer.lines.append(f"target += {name}({', '.join(arguments)});")

    def _add_condition(self, writer: Writer, term: Term) -> None:
        """Rules out the points at which the term's condition fails."""
        loop = f"for (i in 1:{self._size(len(term))}) " if term.condition in per_row(term.condition) else ""
        writer.lines.append(f"{loop}if (!({writer.test(term.condition)})) target += negative_infinity();")

    def _spelling(self, writer: Writer, term: Term, member: Member) -> str | None:
        """A `~` statement with Stan's own distribution.

        None if Stan has none, if an argument is fixed on an end of its domain, or if a count is too large for Stan.
        """
        on_edge = any(
            argument.domain.closed and value in (ZERO, constant(argument.domain.upper))
            for _, argument, value in member.arguments()
        )
        if not member.family.stan or on_edge:
            return None
        stan_name, operands = member.family.stan(*member.args)
        exprs = [term.variable, *map(constant, operands)]
        counts = [term.variable] if member.is_discrete else []
        counts += [value for _, argument, value in member.arguments() if argument.domain.whole]
        whole = {expr: known_values(expr, len(term)) for expr in counts if not expr.is_constant}
        if any(values.max() > _LARGEST_INTEGER for values in whole.values()):
            return None
        if member.family in (BINOMIAL, BERNOULLI) and exprs[-1].op == "inv_logit":
            stan_name += "_logit"
            exprs[-1] = exprs[-1].args[0]

        def as_integers(expr: Expr) -> str:
            wish = expr.name if isinstance(expr, DataLeaf) else "trials"
            kind = f"array[{self._size(len(term))}] int<lower=0>"
            return self._add_data(("int", data(wish, whole[expr])), wish, kind, whole[expr].astype(int))

        reals = [expr for expr in exprs if expr not in whole]
        codes = dict(zip(reals, self._write(writer, reals, term), strict=True))
        codes |= {expr: as_integers(expr) for expr in whole}
        variable, *arguments = (codes[expr] for expr in exprs)
        return f"{variable} ~ {stan_name}({', '.join(arguments)});"


def _with_remark(line: str, remark: str) -> str:
    return f"{line}  {comment(remark)}" if remark else line


def _with_products(root: Expr) -> Expr:
    """Cubes and fourth powers by multiplication, which costs Stan far less than pow."""
    done: dict[Expr, Expr] = {}
    for current in walk(root):
        new = rebuild(current, [done[arg] for arg in current.args])
        if new.op == "^" and new.args[1] in (constant(3), constant(4)):
            base = new.args[0]
            new = base**2 * base if new.args[1].value == 3 else (base**2) ** 2
        done[current] = new
    return done[root]


def _with_shared_values(root: Expr) -> Expr:
    """A column that is the same in every row, as a detection limit often is, becomes one number."""
    same = [leaf for leaf in leaves(DataLeaf, root) if np.ptp(leaf.values) == 0]
    return substitute(root, {leaf: constant(leaf.values[0]) for leaf in same})
