"""Compiled kernels on disk, each under a digest of everything that went into it.

Numba's own cache watches only the file that defines a function, and fails on a damaged entry.
"""

import contextlib
import enum
import functools
import hashlib
import inspect
import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import is_jitted

from scrimmage.compiled import cache_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_folder = functools.cache(cache_folder)  # Numba, too, reads the environment once


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for constant in inner for name in _names(constant))]


def _function_facts(function: Any, seen: set[Any]) -> Iterator[object]:
    code, names = function.__code__, _names(function.__code__)
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for module in [value for value in used.values() if isinstance(value, ModuleType)]:
        used |= {f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    scalars = [annotation in (int, float, bool) and annotation for annotation in function.__annotations__.values()]
    yield from _facts((code, function.__defaults__, scalars, cells, list(used.items())), seen)


def _facts(value: Any, seen: set[Any]) -> Iterator[object]:
    """All that Numba reads of a value, and of what it refers to. Comments and line numbers play no part."""
    if is_jitted(value):
        yield value.__module__, value.__qualname__, type(value).__name__, sorted(value.targetoptions.items())
        if value not in seen:
            seen.add(value)
            yield from _function_facts(value.py_func, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _facts(value.co_consts, seen)
    elif isinstance(value, tuple | list):
        yield type(value).__name__, len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, enum.EnumType):
        yield value.__members__
    elif inspect.isclass(value):
        yield value, *(vars(value).get(name) for name in ("_fields", "_field_defaults"))
    else:
        yield getattr(value, "__name__", value)  # of a module or a library's function; else a constant


class KernelCache(NullCache):  # type: ignore[misc]
    """One file to a kernel and signature. A damaged file counts as missing, and is written again."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def _path(self, signature: Any, codegen: Any) -> Path:
        plumbing = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT), codegen.magic_tuple()
        facts = plumbing, settings, str(signature), list(_facts(self._kernel, set()))
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
        return _folder() / f"{self._kernel.__module__}.{self._kernel.__name__}-{digest}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))  # Numba's own form of machine code

    def save_overload(self, signature: Any, result: Any) -> None:
        """Where nothing can be written, the kernel serves this process alone."""
        path, code = self._path(signature, result.codegen), serialize.dumps(result._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                (whole := Path(scratch, path.name)).write_bytes(hashlib.sha256(code).digest() + code)
                whole.replace(path)
