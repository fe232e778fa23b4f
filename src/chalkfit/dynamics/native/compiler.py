"""A small part of Python, as LLVM's assembly language. So the integrator can be read, linted and type-checked.

That part has functions with annotated arguments, and in them assignments, `if`, `while`, `for ... in range` with a
positive step, and `return`. A value is an int, a float, a bool, an array of ints or floats, or the one record. A
variable keeps the type of its first value. `array[n:]` is the same memory from there on, and no index is checked.
Dividing by zero gives an infinity, and `min` and `max` pass over a NaN that comes second.
"""

import ast
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_TYPES = {"int": "i64", "float": "double", "bool": "i1", "None": "void"}
_ELEMENTS = {"Floats": "float", "Weights": "float", "Ints": "int"}
# For ints, and for floats.
_ARITHMETIC: dict[type, tuple[str, str]] = {
    ast.Add: ("add nsw", "fadd"),
    ast.Sub: ("sub nsw", "fsub"),
    ast.Mult: ("mul nsw", "fmul"),
    ast.Lt: ("icmp slt", "fcmp olt"),
    ast.LtE: ("icmp sle", "fcmp ole"),
    ast.Gt: ("icmp sgt", "fcmp ogt"),
    ast.GtE: ("icmp sge", "fcmp oge"),
    ast.Eq: ("icmp eq", "fcmp oeq"),
    ast.NotEq: ("icmp ne", "fcmp une"),
}
# The functions that every C library has, and those that LLVM turns into one instruction.
_OF_TWO = ("pow", "atan2")
_OF_ONE = "exp log log10 log2 log1p expm1 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"
_INSTRUCTIONS = {"abs": "llvm.fabs.f64", "sqrt": "llvm.sqrt.f64", "floor": "llvm.floor.f64"}
MATHEMATICS = {name: name for name in (*_OF_ONE.split(), *_OF_TWO)} | _INSTRUCTIONS
# In instructions. LLVM would copy longer functions into their callers, and take twice as long for no faster code.
_LONGEST_INLINED = 100


class _Typed(NamedTuple):
    kind: str  # as an annotation has it
    code: str

    def __str__(self) -> str:
        return f"{_llvm_type(self.kind)} {self.code}"


class _Known(NamedTuple):
    """What every function may use."""

    functions: Mapping[str, ast.FunctionDef]
    constants: Mapping[str, Any]  # numbers, and tuples of them
    fields: Mapping[str, str]  # of the record, with their annotations


def translate(
    functions: Sequence[ast.FunctionDef], constants: Mapping[str, Any], fields: Mapping[str, str], entry: str
) -> str:
    """Only the function `entry` can be called from outside."""
    known = _Known({function.name: function for function in functions}, constants, fields)
    lines = [f"%Record = type {{{', '.join(map(_llvm_type, fields.values()))}}}"]
    for name, symbol in MATHEMATICS.items():
        arguments = "double, double" if name in _OF_TWO else "double"
        lines.append(f"declare double @{symbol}({arguments}) nounwind willreturn memory(none)")
    for name, table in constants.items():
        if isinstance(table, tuple):
            numbers = ", ".join(str(_number(float(number))) for number in table)
            lines.append(f"@{name} = private constant [{len(table)} x double] [{numbers}]")
    for function in functions:
        lines += _Translator(function, known).lines(is_public=function.name == entry)
    return "\n".join(lines)


def _llvm_type(kind: str) -> str:
    return _TYPES.get(kind, "ptr")


def _number(value: float) -> _Typed:
    if isinstance(value, bool):
        return _Typed("bool", str(value).lower())
    if isinstance(value, int):
        return _Typed("int", str(value))
    return _Typed("float", f"0x{struct.pack('>d', value).hex()}")


def _annotation(node: ast.expr | None) -> str:
    assert node
    return ast.unparse(node)


class _Translator:
    """Of one function. Each variable has a place in memory, which LLVM then turns into registers."""

    def __init__(self, function: ast.FunctionDef, known: _Known) -> None:
        self._function, self._known = function, known
        self._variables: dict[str, _Typed] = {}  # The code of each is its address.
        self._places: list[str] = []
        self._body: list[str] = []
        self._names = 0

    def lines(self, is_public: bool) -> list[str]:
        function, result = self._function, _annotation(self._function.returns)
        declared = []
        for argument in function.args.args:
            value = _Typed(_annotation(argument.annotation), f"%{argument.arg}")
            is_record = value.kind not in (*_TYPES, *_ELEMENTS)
            declared.append(f"ptr noalias {value.code}" if is_record else str(value))
            self._assign(ast.Name(argument.arg), value)
        self._statements(function.body)
        linkage = "" if is_public else "internal "
        traits = "nounwind noinline" if len(self._body) > _LONGEST_INLINED else "nounwind"
        head = f"define {linkage}{_llvm_type(result)} @{function.name}({', '.join(declared)}) {traits} {{"
        return [head, *self._places, *self._body, "ret void" if result == "None" else "unreachable", "}"]

    def _new_name(self) -> str:
        self._names += 1
        return f"n.{self._names}"

    def _result(self, kind: str, instruction: str) -> _Typed:
        name = f"%{self._new_name()}"
        self._body.append(f"{name} = {instruction}")
        return _Typed(kind, name)

    def _new_variable(self, kind: str) -> _Typed:
        address = f"%{self._new_name()}"
        self._places.append(f"{address} = alloca {_llvm_type(kind)}")
        return _Typed(kind, address)

    def _load(self, address: _Typed) -> _Typed:
        return self._result(address.kind, f"load {_llvm_type(address.kind)}, ptr {address.code}")

    def _store(self, value: _Typed, address: _Typed) -> None:
        self._body.append(f"store {self._converted(value, address.kind)}, ptr {address.code}")

    def _converted(self, value: _Typed, kind: str) -> _Typed:
        if value.kind == kind or (value.kind, kind) == ("Floats", "Weights"):
            return value
        if kind == "bool":
            return self._operation(ast.NotEq, value, _number(0))
        if kind != "float" or value.kind not in ("int", "bool"):
            raise TypeError(f"{self._function.name} uses {value.kind} as {kind}")
        return self._result(kind, f"{'sitofp' if value.kind == 'int' else 'uitofp'} {value} to double")

    def _go_to(self, label: str, then_begin: str) -> None:
        self._body += [f"br label %{label}", f"{then_begin}:"]

    def _branch(self, test: _Typed, otherwise: str) -> None:
        """What follows runs if the test holds."""
        condition, onward = self._converted(test, "bool"), self._new_name()
        self._body += [f"br {condition}, label %{onward}, label %{otherwise}", f"{onward}:"]

    def _statements(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(call):
                self._value(call)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(sources)):
                values = [self._value(source) for source in sources]
                for target, value in zip(targets, values, strict=True):
                    self._assign(target, value)
            case ast.Assign([target], source):
                self._assign(target, self._value(source))
            case ast.AugAssign(target, sign, source):
                self._assign(target, self._value(ast.BinOp(target, sign, source)))
            case ast.Return(source):
                result = _annotation(self._function.returns)
                returned = self._converted(self._value(source), result) if source else "void"
                self._body += [f"ret {returned}", f"{self._new_name()}:"]
            case ast.If(test, body, other_body):
                otherwise, end = self._new_name(), self._new_name()
                self._branch(self._value(test), otherwise)
                self._statements(body)
                self._go_to(end, otherwise)
                self._statements(other_body)
                self._go_to(end, end)
            case ast.While(test, body, []):
                top, end = self._new_name(), self._new_name()
                self._go_to(top, top)
                self._branch(self._value(test), end)
                self._statements(body)
                self._go_to(top, end)
            case ast.For(counter, ast.Call(ast.Name("range"), limits), body, []):
                self._statements(self._as_while(counter, limits, body))
            case _:
                raise TypeError(f"cannot compile {ast.unparse(statement)}")

    def _as_while(self, counter: ast.expr, limits: list[ast.expr], body: list[ast.stmt]) -> list[ast.stmt]:
        first, end, *steps = limits if len(limits) > 1 else [ast.Constant(0), *limits]
        stop = ast.Name(self._new_name())
        step = ast.AugAssign(counter, ast.Add(), steps[0] if steps else ast.Constant(1))  # type: ignore[arg-type]
        loop = ast.While(ast.Compare(counter, [ast.Lt()], [stop]), [*body, step], [])
        return [ast.Assign([stop], end), ast.Assign([counter], first), loop]

    def _assign(self, target: ast.expr, value: _Typed) -> None:
        if isinstance(target, ast.Name) and target.id not in self._variables:
            self._variables[target.id] = self._new_variable(value.kind)
        self._store(value, self._address(target))

    def _address(self, node: ast.expr) -> _Typed:
        """With the kind of what lies there."""
        match node:
            case ast.Name(name):
                return self._variables[name]
            case ast.Attribute(record, field):
                position = list(self._known.fields).index(field)
                instruction = f"getelementptr inbounds %Record, {self._value(record)}, i32 0, i32 {position}"
                return self._result(self._known.fields[field], instruction)
            case ast.Subscript(source, index):
                array = self._value(source)
                kind = _ELEMENTS[array.kind]
                return self._result(kind, f"getelementptr {_llvm_type(kind)}, {array}, {self._value(index)}")
        raise TypeError(f"cannot compile {ast.unparse(node)}")

    def _value(self, node: ast.expr) -> _Typed:
        match node:
            case ast.Constant(int() | float() as number):
                return _number(number)
            case ast.Name(name) if name not in self._variables:
                found = self._known.constants[name]
                return _Typed("Floats", f"@{name}") if isinstance(found, tuple) else _number(found)
            case ast.Subscript(array, ast.Slice(ast.expr() as first, None, None)):
                address = self._address(ast.Subscript(array, first))
                return _Typed("Floats" if address.kind == "float" else "Ints", address.code)
            case ast.UnaryOp(ast.Not(), operand):
                return self._result("bool", f"xor {self._converted(self._value(operand), 'bool')}, true")
            case ast.UnaryOp(ast.USub(), operand):
                return self._operation(ast.Mult, _number(-1), self._value(operand))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return self._operation(type(sign), self._value(left), self._value(right))
            case ast.BoolOp(word, [first, *others]):
                rest = ast.BoolOp(word, others) if len(others) > 1 else others[0]
                yes, no = (rest, ast.Constant(False)) if isinstance(word, ast.And) else (ast.Constant(True), rest)
                return self._choice(first, yes, no, "bool")
            case ast.IfExp(test, yes, no):
                return self._choice(test, yes, no)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, [self._value(argument) for argument in arguments])
        return self._load(self._address(node))

    def _operation(self, sign: type, left: _Typed, right: _Typed) -> _Typed:
        if sign is ast.Pow:
            return self._call("pow", [left, right])
        is_float = sign is ast.Div or "float" in (left.kind, right.kind)
        kind = "float" if is_float else "int"
        instruction = "fdiv" if sign is ast.Div else _ARITHMETIC[sign][is_float]
        operands = f"{self._converted(left, kind)}, {self._converted(right, kind).code}"
        return self._result("bool" if issubclass(sign, ast.cmpop) else kind, f"{instruction} {operands}")

    def _choice(self, test: ast.expr, yes: ast.expr, no: ast.expr, kind: str | None = None) -> _Typed:
        """Only the branch that is taken is evaluated."""
        otherwise, end = self._new_name(), self._new_name()
        self._branch(self._value(test), otherwise)
        first = self._value(yes)
        chosen = self._new_variable(kind or first.kind)
        self._store(first, chosen)
        self._go_to(end, otherwise)
        self._store(self._value(no), chosen)
        self._go_to(end, end)
        return self._load(chosen)

    def _call(self, name: str, arguments: list[_Typed]) -> _Typed:
        if function := self._known.functions.get(name):
            kinds = [_annotation(argument.annotation) for argument in function.args.args]
            return self._called(name, _annotation(function.returns), arguments, kinds)
        first = self._converted(arguments[0], "float")
        match name:
            case "float":
                return first
            case "int":
                return self._result("int", f"fptosi {first} to i64")
            case "isnan":
                return self._operation(ast.NotEq, first, first)
            case "isfinite":
                return self._operation(ast.Lt, self._call("abs", [first]), _number(float("inf")))
            case "min" | "max":
                second = self._converted(arguments[1], "float")
                test = self._operation(ast.Lt if name == "min" else ast.Gt, second, first)
                return self._result("float", f"select {test}, {second}, {first}")
        return self._called(MATHEMATICS[name], "float", arguments, ["float"] * len(arguments))

    def _called(self, name: str, result: str, arguments: list[_Typed], kinds: list[str]) -> _Typed:
        given = ", ".join(str(self._converted(value, kind)) for value, kind in zip(arguments, kinds, strict=True))
        instruction = f"call {_llvm_type(result)} @{name}({given})"
        if result != "None":
            return self._result(result, instruction)
        self._body.append(instruction)
        return _Typed(result, "")
