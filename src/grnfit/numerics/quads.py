"""SIMD vectors of four numbers, or quads: a gene at the nodes of a step, or four columns of a row.

The kernels' loops are too short for the compiler to do this by itself. In a kernel a quad takes the four
arithmetic operators, with another quad or a number, and `abs` and indexing. Each function here is NumPy to
Python, which says what it means, and the instructions in its decorator to a kernel.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from grnfit.numerics import Floats
from grnfit.numerics.views import ViewType, address, viewed_type

Quad = Floats
Block = tuple[Quad, Quad, Quad, Quad]
Function = TypeVar("Function", bound=Callable[..., Any])
_VECTOR, _INTEGERS = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.IntType(64), 4)


class _QuadType(types.Type):  # type: ignore[misc]
    """Numba's type of a quad."""


_QUAD = _QuadType("quad")
register_model(_QuadType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Any, result: Any, emit: Callable[..., Any], *signatures: Sequence[Any]) -> None:
    """`emit` is given the builder and the arguments, with an array and its indices as one address."""

    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None, f: Any = None) -> Any:
        """Numba would pack `*arguments` into one tuple."""
        return result if not signatures or _QUAD in (a, b) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = list(zip(values, signature.args, strict=True))
        indices = [
            context.cast(builder, *one, types.intp) for one in given if isinstance(one[1], types.Integer)
        ]
        quads = [_as_vector(builder, value) for value, kind in given if kind in (_QUAD, types.float64)]
        if isinstance(viewed_type(kind := signature.args[0]), ViewType):
            first = address(context, builder, values[0], kind, indices, width=4)
            indices = [builder.bitcast(first, _VECTOR.as_pointer())]
        made = emit(builder, *quads, *indices)
        return context.get_dummy_value() if result == types.none else made

    type_callable(function)(lambda context: typer)
    for signature in signatures or [[types.VarArg(types.Any)]]:
        lower_builtin(function, *signature)(lower)


def _compiled(emit: Callable[..., Any], result: Any = _QUAD) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        _define(function, result, emit)
        return function

    return decorate


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_constant(0.0), value, cgutils.int32_t(0))
    return _shuffle(builder, first, first, 0, 0, 0, 0)


def _constant(value: float) -> Any:
    return _VECTOR([value] * 4)


def _shuffle(builder: Any, left: Any, right: Any, *places: int) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(cgutils.int32_t, 4)(list(places)))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *quads: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(quads))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f64"), quads)

    return emit


_PAIRS = (_QuadType, _QuadType), (_QuadType, types.Float), (types.Float, _QuadType)
for _operators, _instruction in {
    (operator.add, operator.iadd): ir.IRBuilder.fadd,
    (operator.sub, operator.isub): ir.IRBuilder.fsub,
    (operator.mul, operator.imul): ir.IRBuilder.fmul,
    (operator.truediv,): ir.IRBuilder.fdiv,
}.items():
    for _operator in _operators:
        _define(_operator, _QUAD, _instruction, *_PAIRS)
_define(operator.pow, _QUAD, _llvm("pow"), (_QuadType, types.Float))
_define(operator.neg, _QUAD, ir.IRBuilder.fneg, (_QuadType,))
_define(abs, _QUAD, _llvm("fabs"), (_QuadType,))
_define(operator.getitem, types.float64, ir.IRBuilder.extract_element, (_QuadType, types.Integer))


@_compiled(lambda builder, address: builder.load(address, align=8))
def quad(array: Floats, *index: int) -> Quad:
    """Four entries along the last axis, from an index that is filled up with zeros."""
    return _four(array, index).copy()


@_compiled(lambda builder, value, address: builder.store(value, address, align=8), types.none)
def put(array: Floats, value: Quad | float, *index: int) -> None:
    """Write where `quad` reads."""
    _four(array, index)[:] = value


def _four(array: Floats, index: tuple[int, ...]) -> Floats:
    *row, first = *index, *[0] * (array.ndim - len(index))
    return array[tuple(row)][first : first + 4]


@_compiled(lambda builder, value: value)
def spread(value: float) -> Quad:
    return np.full(4, value)


def _join(builder: Any, *parts: Any) -> Any:
    halves = _shuffle(builder, *parts[:2], 0, 5, 0, 5), _shuffle(builder, *parts[2:], 2, 7, 2, 7)
    return _shuffle(builder, *halves, 0, 1, 6, 7)


@_compiled(_join)
def quad_of(first: float, second: float, third: float, fourth: float) -> Quad:
    return np.array([first, second, third, fourth])


def _sum(builder: Any, value: Any) -> Any:
    for places in ((2, 3, 0, 1), (1, 0, 3, 2)):
        value = builder.fadd(value, _shuffle(builder, value, value, *places))
    return builder.extract_element(value, cgutils.int32_t(0))


@_compiled(_sum, types.float64)
def total(value: Quad) -> float:
    return float(value.sum())


def _choose(builder: Any, left: Any, right: Any, below: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), below, otherwise)


@_compiled(_choose)
def if_below(left: Quad | float, right: Quad | float, below: Quad | float, otherwise: Quad | float) -> Quad:
    return np.where(np.less(left, right), below, otherwise)


@_compiled(_llvm("fmuladd"))
def multiply_add(left: Quad | float, right: Quad | float, added: Quad) -> Quad:
    """In one instruction, where the processor has it."""
    return left * right + added


@_compiled(_llvm("log"))
def log(value: Quad) -> Quad:
    return np.log(value)


def _exp(builder: Any, value: Any) -> Any:
    """2^k times Taylor's series of the rest, which is at most ln 2 / 2. Thirteen terms leave 2e-16."""
    value = _choose(builder, value, _constant(-700.0), _constant(-700.0), value)
    twos = _llvm("rint")(builder, builder.fmul(value, _constant(1 / math.log(2))))
    rest = _llvm("fmuladd")(builder, twos, _constant(-math.log(2)), value)
    terms = [_constant(1 / math.factorial(power)) for power in range(13)]
    while len(terms) > 1:  # in pairs, so that few products wait for one another
        pairs = zip(terms[::2], terms[1::2], strict=False)
        joined = [_llvm("fmuladd")(builder, high, rest, low) for low, high in pairs]
        terms, rest = joined + terms[2 * len(joined) :], builder.fmul(rest, rest)
    biased = builder.bitcast(builder.fadd(twos, _constant(2.0**52 + 1023)), _INTEGERS)
    return builder.fmul(terms[0], builder.bitcast(builder.shl(biased, _INTEGERS([52] * 4)), _VECTOR))


@_compiled(_exp)
def exp(value: Quad) -> Quad:
    """The exponential of a value that is not positive. It never falls to zero."""
    return np.exp(np.maximum(value, -700.0))
