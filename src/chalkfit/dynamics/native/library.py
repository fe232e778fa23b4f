"""Everything that touches llvmlite: the integrator compiled for one system, and calls to it."""

import ast
import ctypes
import functools
import inspect
import math
import sys
import threading
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.dynamics.native import control, linear, methods, trajectory
from chalkfit.dynamics.native.compiler import MATHEMATICS, translate
from chalkfit.dynamics.native.work import Work

_MODULES = (methods, control, linear, trajectory)
_ENTRY = trajectory.solve_all.__name__
# A server or a test goes through many systems, and each holds on to some memory.
_SYSTEMS_KEPT = 64
_ONE_AT_A_TIME = threading.Lock()
# The C functions that LLVM may call in place of pow.
_SUBSTITUTES = ("exp2", "ldexp")

(_WORK,) = ast.parse(inspect.getsource(Work)).body
_FIELDS = {
    ast.unparse(field.target): ast.unparse(field.annotation)
    for field in ast.walk(_WORK)
    if isinstance(field, ast.AnnAssign)
}
_C_TYPES: dict[str, Any] = {
    "int": ctypes.c_int64,
    "float": ctypes.c_double,
    "Floats": ctypes.c_void_p,
    "Ints": ctypes.c_void_p,
}


class WorkRecord(ctypes.Structure):
    """A `Work` as the machine code has it."""

    _fields_ = tuple((name, _C_TYPES[kind]) for name, kind in _FIELDS.items())


class Request(NamedTuple):
    """What stays the same from one block of points to the next. `Work` explains the fields."""

    order: Ints
    cells: Floats
    varied: Ints
    picked: Ints
    tolerance: float
    most_steps: int


class Integrator:
    def __init__(self, equations: str) -> None:
        own = ast.parse(equations).body
        constants: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        for module in _MODULES:
            constants |= {name: value for name, value in vars(module).items() if name.isupper()}
        for line in own:
            if isinstance(line, ast.Assign):
                constants[ast.unparse(line.targets[0])] = ast.literal_eval(line.value)
        self.size, self._inputs, self._events = constants["SIZE"], constants["INPUTS"], constants["EVENTS"]
        self._columns = constants["COLUMNS"]

        functions = [line for line in (*_shared_source(), *own) if isinstance(line, ast.FunctionDef)]
        self._engine = _machine_code(translate(functions, constants, _FIELDS, _ENTRY))
        self._solve_all = ctypes.CFUNCTYPE(None, ctypes.POINTER(WorkRecord))(self._engine.get_function_address(_ENTRY))

    def solve(self, request: Request, arguments: Floats) -> tuple[Floats, WorkRecord]:
        """The outputs, and the record as the run has left it. Other threads go on meanwhile."""
        points, rows, _ = arguments.shape
        directions, size = len(request.varied), self.size
        found = np.empty((len(request.picked), points, rows))
        arrays = {
            "arguments": np.ascontiguousarray(arguments, float),
            "order": np.ascontiguousarray(request.order, np.int64),
            "cells": np.ascontiguousarray(request.cells, float),
            "varied": np.ascontiguousarray(request.varied, np.int64),
            "picked": np.ascontiguousarray(request.picked, np.int64),
            "seeds": (request.varied[:, None] == np.arange(self._inputs)).astype(float),
            "found": found,
        }
        addresses = {name: array.ctypes.data for name, array in arrays.items()}

        vector = size * (1 + directions)
        lengths = dict.fromkeys(("here", "slope", "trial", "error", "scratch"), vector)
        lengths |= {"floors": size, "allowed": size, "counts": self._events, "event_times": self._events}
        lengths |= {"stages": methods.STAGES * vector, "matrix": size * size}
        lengths["maps"] = (1 + linear.MOST_RUNGS) * self._columns * vector
        memory = np.zeros(sum(lengths.values()))
        address = memory.ctypes.data
        for name, length in lengths.items():
            addresses[name] = address
            address += length * memory.itemsize

        record = WorkRecord(
            points=points,
            rows=rows,
            directions=directions,
            outputs=len(found),
            tolerance=request.tolerance,
            most_steps=request.most_steps,
            **addresses,
        )
        self._solve_all(record)
        return found, record


def integrator_for(equations: str) -> Integrator:
    with _ONE_AT_A_TIME:
        return _kept_integrator(equations)


_kept_integrator = functools.lru_cache(_SYSTEMS_KEPT)(Integrator)


@functools.cache
def _shared_source() -> list[ast.stmt]:
    return [line for module in _MODULES for line in ast.parse(inspect.getsource(module)).body]


def _machine_code(assembly: str) -> Any:
    """For any processor of this family, so that the digits do not depend on the model of this one."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "win32":
        _use_pythons_c_library()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=2, jit=True)
    module = llvm.parse_assembly(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


def _use_pythons_c_library() -> None:
    """LLVM would take each function from whichever loaded DLL has one of that name, such as the obsolete msvcrt."""
    library = ctypes.CDLL("ucrtbase")
    for name in {*MATHEMATICS, *_SUBSTITUTES} - {"abs"}:  # C's abs is for integers, and never called.
        llvm.add_symbol(name, ctypes.cast(library[name], ctypes.c_void_p).value)
