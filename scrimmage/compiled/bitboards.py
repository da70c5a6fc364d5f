"""In compiled code: a set of cells of a grid of 16 rows by 32 columns, held in vector registers."""

import operator
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core.datamodel import models
from numba.extending import intrinsic, lower_builtin, register_model, type_callable

ROWS = 16
_ROW = ir.IntType(32)
_VECTOR = ir.VectorType(_ROW, ROWS)


class Bitboard(Protocol):
    def __and__(self, other: "Bitboard") -> "Bitboard": ...
    def __or__(self, other: "Bitboard") -> "Bitboard": ...
    def __invert__(self) -> "Bitboard": ...


class _Type(types.Type):  # type: ignore[misc]
    pass


_BITBOARD = _Type("bitboard")
_PAIR = types.UniTuple(_BITBOARD, 2)
register_model(_Type)(lambda manager, own: models.PrimitiveModel(manager, own, _VECTOR))


def _define(operation: Callable[..., Any], instruction: str, typer: Callable[..., Any], arity: int) -> None:
    type_callable(operation)(lambda _: typer)
    lower_builtin(operation, *[_Type] * arity)(lambda _, builder, __, given: getattr(builder, instruction)(*given))


for _name, _instruction in (("and_", "and_"), ("iand", "and_"), ("or_", "or_"), ("ior", "or_")):
    _define(getattr(operator, _name), _instruction, lambda a, b: a if a == b == _BITBOARD else None, 2)
_define(operator.invert, "not_", lambda a: a if a == _BITBOARD else None, 1)


def _vector(values: Any) -> Any:
    return ir.Constant(_VECTOR, [*values])


def _filled(builder: Any, number: Any) -> Any:
    zeros = _vector([0] * ROWS)
    return builder.shuffle_vector(builder.insert_element(zeros, builder.trunc(number, _ROW), _ROW(0)), zeros, zeros)


def _call(builder: Any, name: str, result: Any, vector: Any) -> Any:
    name, module = f"llvm.{name}.v{ROWS}i32", builder.module
    declared = module.globals.get(name) or ir.Function(module, ir.FunctionType(result, [_VECTOR]), name)
    return builder.call(declared, [vector])


def _rows(_: Any, first: Any, last: Any, columns: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        lowest, highest, bits = (_filled(builder, number) for number in given)
        numbers = _vector(range(ROWS))
        within = builder.and_(builder.icmp_signed(">=", numbers, lowest), builder.icmp_signed("<=", numbers, highest))
        return builder.select(within, bits, _vector([0] * ROWS))

    return _BITBOARD(types.int64, types.int64, types.int64), build


def _sideways(_: Any, cells: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        ones = _vector([1] * ROWS)
        return context.make_tuple(builder, _PAIR, [builder.shl(*given, ones), builder.lshr(*given, ones)])

    return _PAIR(_BITBOARD), build


def _upright(_: Any, cells: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        orders, zeros = (range(1, ROWS + 1), [ROWS, *range(ROWS - 1)]), _vector([0] * ROWS)
        return context.make_tuple(builder, _PAIR, [builder.shuffle_vector(*given, zeros, _vector(o)) for o in orders])

    return _PAIR(_BITBOARD), build


def _columns(_: Any, cells: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.zext(_call(builder, "vector.reduce.or", _ROW, *given), ir.IntType(64))

    return types.int64(_BITBOARD), build


def _count(_: Any, cells: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        by_row = _call(builder, "ctpop", _VECTOR, *given)
        return builder.zext(_call(builder, "vector.reduce.add", _ROW, by_row), ir.IntType(64))

    return types.int64(_BITBOARD), build


rows: Callable[[int, int, int], Bitboard] = intrinsic(_rows)  # from a first to a last, in the columns of some bits
sideways: Callable[[Bitboard], tuple[Bitboard, Bitboard]] = intrinsic(_sideways)  # moved by a column, each way
upright: Callable[[Bitboard], tuple[Bitboard, Bitboard]] = intrinsic(_upright)  # moved by a row, each way
columns: Callable[[Bitboard], int] = intrinsic(_columns)  # that hold a cell, as bits
count: Callable[[Bitboard], int] = intrinsic(_count)
