"""Numba plumbing: record types declared as annotated classes, and the ways in which functions are compiled."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast, get_args, get_type_hints

import numba
import numpy as np
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from scrimmage.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = np.ndarray[Any, np.dtype[Any]]

Flag = Annotated[bool, np.uint8]
I8 = Annotated[int, np.int8]
I16 = Annotated[int, "<i2"]
I32 = Annotated[int, "<i4"]


class Record:
    """Describes a NumPy record to both NumPy and the type checker. A subclass's fields follow its parent's."""

    if TYPE_CHECKING:
        dtype: np.dtype[np.void]
        offsets: dict[str, int]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls.dtype = np.dtype([(name, get_args(hint)[1]) for name, hint in hints.items()], align=True)
        cls.offsets = {name: field[1] for name, field in dict(cls.dtype.fields or {}).items()}


class _RuleLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Stays as LLVM's text. Numba would optimise it and all that it calls, and make machine code that nobody runs."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _RuleCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = self.state.flags.no_cpython_wrapper = True
        self.state.library = _RuleLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Rule(CPUDispatcher):  # type: ignore[misc]
    """Compiles once, for the annotated scalar types; Numba would compile again for each constant and width."""

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        scalars = {int: numba.int64, float: numba.float64, bool: numba.boolean}
        declared = {name: scalars.get(p.annotation) for name, p in inspect.signature(self.py_func).parameters.items()}
        args = tuple(scalar or given for scalar, given in zip(declared.values(), args, strict=False))
        return super().get_call_template(args, {name: declared[name] or given for name, given in kws.items()})

    def add_overload(self, result: Any) -> None:
        self.targetctx.insert_user_function(result.library, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=result.library)


def rule(function: Function) -> Function:
    """Compile a function that only other compiled functions call. It may not allocate arrays."""
    options = {"nopython": True, "no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, _Rule(function, targetoptions=options, pipeline_class=_RuleCompiler))


def inlined(function: Function) -> Function:
    """A `rule` that is copied into its callers, for the innermost loop of a search."""
    compiled: Any = rule(function)
    compiled.targetoptions["forceinline"] = True
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk. It may not allocate arrays."""
    compiled = numba.njit(function, error_model="numpy", _nrt=False)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


def _on_stack(_: Any, dtype: Any) -> Any:
    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        words = cgutils.alloca_once(builder, context.get_value_type(numba.int64), size=(dtype.dtype.size + 7) // 8)
        return builder.bitcast(words, context.get_value_type(dtype.dtype))

    return numba.core.typing.signature(dtype.dtype, dtype), allocate


# In compiled code: an uninitialised record of a dtype, which lasts until the calling function returns.
on_stack: Callable[[np.dtype[np.void]], Any] = intrinsic(_on_stack)


def _copy_bytes(_: Any, target: Any, source: Any, start: Any, stop: Any) -> Any:
    def copy(context: Any, builder: Any, _: Any, given: Any) -> Any:
        to, origin = (cgutils.pointer_add(builder, record, given[2], cgutils.voidptr_t) for record in given[:2])
        cgutils.raw_memcpy(builder, to, origin, builder.sub(given[3], given[2]), 1)
        return context.get_dummy_value()

    return numba.void(target, target, numba.int64, numba.int64), copy


# In compiled code: copy a range of bytes, which is not checked, to a record from another of its dtype.
copy_bytes: Callable[[Any, Any, int, int], None] = intrinsic(_copy_bytes)


def _record_in(_: Any, buffer: Any, dtype: Any) -> Any:
    def point(context: Any, builder: Any, _: Any, given: Any) -> Any:
        data = context.make_array(buffer)(context, builder, given[0]).data
        return builder.bitcast(data, context.get_value_type(dtype.dtype))

    return numba.core.typing.signature(dtype.dtype, buffer, dtype), point


# In compiled code: the record that a bytearray holds. Its length is not checked.
record_in: Callable[[bytearray, np.dtype[np.void]], Any] = intrinsic(_record_in)
