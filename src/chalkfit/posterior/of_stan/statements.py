"""The statements of a generated quantities block: what each quantity depends on, and the code that computes only it.

Stan has checked the syntax. The order of statements is ignored, so a variable depends on all that is ever assigned to
it, and on the conditions under which that happens.
"""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from chalkfit.posterior.of_stan.text import NAME, between_commas, flattened

# Two things to depend on that are not variables.
RANDOM = "<random numbers>"
COMPOUND_TYPE = "<a tuple or a complex number>"

_TYPES = (
    r"int|real|tuple|complex|(?:complex_)?(?:vector|row_vector|matrix)|(?:positive_)?ordered|simplex|unit_vector"
    r"|sum_to_zero_(?:vector|matrix)|(?:corr|cov|row_stochastic|column_stochastic)_matrix|cholesky_factor_(?:corr|cov)"
)
# These three are for flattened code.
_TYPE = re.compile(rf"(?:array\s*\[\s*\]\s*)?(?:{_TYPES})\b\s*(?:<[^>]*>\s*)?(?:[\[(]\s*[\])])?")
_HEAD = re.compile(r"(for|while|if|profile)\s*\(\s*\)")
_ELSE = re.compile(r"\s*else\b")


@dataclass(frozen=True)
class _Simple:
    code: str
    sets: frozenset[str]  # none in a check, such as reject()
    uses: frozenset[str]  # also through the conditions and loops around it


@dataclass(frozen=True)
class _Compound:
    head: str  # such as "if (a > 0)"; empty for plain braces
    body: list["_Simple | _Compound"]
    otherwise: list["_Simple | _Compound"]


_Statement = _Simple | _Compound


class GeneratedBlock:
    def __init__(self, code: str) -> None:
        parser = _Parser()
        self._statements = parser.statements(code, _Context(ChainMap(parser.outermost), frozenset(), ""))
        self.names = list(parser.outermost)
        self._checks = [statement for statement in parser.simple if not statement.sets]
        self._uses: dict[str, set[str]] = {}
        for statement in parser.simple:
            for variable in statement.sets:
                self._uses.setdefault(variable, set()).update(statement.uses)

    def needs(self, variables: Iterable[str]) -> set[str]:
        """The variables themselves, and all that they depend on within the block."""
        found = set()
        pending = list(variables)
        while pending:
            if (variable := pending.pop()) not in found:
                found.add(variable)
                pending += self._uses.get(variable, ())
        return found

    def code_for(self, names: Iterable[str]) -> str:
        """The block without what these quantities do not need."""
        needed = self.needs(names)
        checks = [check for check in self._checks if self._concerns(check, needed)]
        needed |= self.needs(variable for check in checks for variable in check.uses)
        return _written(self._statements, needed, checks)

    def _concerns(self, check: _Simple, needed: set[str]) -> bool:
        """Whether a check stays in the code for the `needed` variables.

        It goes if it is only about other quantities, or if it would make these random or impossible to compute.
        """
        lacking = self.needs(check.uses) - needed
        if lacking & {RANDOM, COMPOUND_TYPE}:
            return False
        needs_other_quantities = not lacking.isdisjoint(self.names)
        uses_these_quantities = not (check.uses & needed).isdisjoint(self.names)
        return uses_these_quantities or not needs_other_quantities


def _written(statements: list[_Statement], needed: set[str], checks: Collection[_Simple]) -> str:
    """The code of the statements that set a needed variable or are among the checks."""
    lines = []
    for statement in statements:
        if isinstance(statement, _Simple):
            if statement.sets & needed or statement in checks:
                lines.append(f"{statement.code};")
            continue
        body = _written(statement.body, needed, checks)
        otherwise = _written(statement.otherwise, needed, checks)
        if body or otherwise:
            lines.append(f"{statement.head} {{ {body} }}")
        if otherwise:
            lines.append(f"else {{ {otherwise} }}")
    return "\n".join(lines)


@dataclass(frozen=True)
class _Context:
    scope: ChainMap[str, str]  # from names to variables, since two local variables may share a name
    conditions: frozenset[str]  # the variables that decide whether, and how often, a statement here runs
    loop: str  # a made-up variable for the course of the innermost loop, which break and continue set

    def variables_in(self, code: str) -> frozenset[str]:
        """With RANDOM and COMPOUND_TYPE, if the code has those."""
        found = set()
        for name in re.findall(rf"\b{NAME}", code):
            if name in self.scope:
                found.add(self.scope[name])
            elif name.endswith("_rng"):
                found.add(RANDOM)
            elif re.fullmatch(r"tuple|complex(_(row_)?vector|_matrix)?", name):
                found.add(COMPOUND_TYPE)
        return frozenset(found)


class _Parser:
    def __init__(self) -> None:
        self.outermost: dict[str, str] = {}
        self.simple: list[_Simple] = []
        self._made_up = 0

    def statements(self, code: str, context: _Context) -> list[_Statement]:
        found: list[_Statement] = []
        flat = flattened(code)
        position = 0
        while flat[position:].strip():
            more, position = self._statement(code, flat, position, context)
            found += more
        return found

    def _statement(self, code: str, flat: str, start: int, context: _Context) -> tuple[list[_Statement], int]:
        """The statement at `start`, and the position after it. Several declared variables get one each."""
        start = len(flat) - len(flat[start:].lstrip())
        if flat[start] == "{":
            end = flat.index("}", start)
            inner = _Context(context.scope.new_child(), context.conditions, context.loop)
            return [_Compound("", self.statements(code[start + 1 : end], inner), [])], end + 1
        if keyword := _HEAD.match(flat, start):
            head = code[start : keyword.end()]
            conditions = context.conditions | context.variables_in(head)
            loop = context.loop
            if keyword[1] in ("for", "while"):
                loop = self._new_variable("loop")
                conditions |= {loop}
            inner = _Context(context.scope.new_child(), conditions, loop)
            body, end = self._statement(code, flat, keyword.end(), inner)
            otherwise: list[_Statement] = []
            if keyword[1] == "if" and (branch := _ELSE.match(flat, end)):
                otherwise, end = self._statement(code, flat, branch.end(), inner)
            return [_Compound(head, body, otherwise)], end
        end = flat.index(";", start)
        found = list(self._simple(code[start:end].strip(), context))
        self.simple += found
        return [*found], end + 1

    def _simple(self, code: str, context: _Context) -> Iterator[_Simple]:
        def setting(variables: Iterable[str], code: str) -> _Simple:
            return _Simple(code, frozenset(variables), context.conditions | context.variables_in(code))

        flat = flattened(code)
        if kind := _TYPE.match(flat):
            for declared in between_commas(code[kind.end() :]):
                name = re.findall(NAME, declared)[0]
                is_local = len(context.scope.maps) > 1
                context.scope[name] = self._new_variable(name) if is_local else name
                yield setting([context.scope[name]], f"{code[: kind.end()]} {declared}")
        elif code in ("break", "continue"):
            yield setting([context.loop], code)
        elif "=" in flat:
            left = code[: flat.index("=")]
            if left.startswith("("):  # Unpacking a tuple sets several.
                yield setting(context.variables_in(left), code)
            else:
                name = re.findall(NAME, left)[0]
                yield setting([context.scope[name]], code)
        elif code:
            yield setting([], code)

    def _new_variable(self, name: str) -> str:
        """Its name has a space, so that no name in the program can equal it."""
        self._made_up += 1
        return f"{name} {self._made_up}"
