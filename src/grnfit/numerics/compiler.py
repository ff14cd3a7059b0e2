"""How kernels are compiled and cached."""

import hashlib
import os
import pickle
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from llvmlite.binding import Linkage
from numba.core import event, serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import is_jitted

from grnfit.errors import notices

Function = TypeVar("Function", bound=Callable[..., Any])

_making_kernels = threading.RLock()  # which changes a setting of Numba's for a moment

# NaN and infinity must survive, since they are how a failed step is noticed.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


class _PartLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    Numba would optimise it and make machine code of it, and then do both again for each caller above it.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for linked, own in zip(self._shared_module.functions, self._final_module.functions, strict=True):
            if not own.is_declaration and own.linkage in (Linkage.external, Linkage.linkonce_odr):
                linked.linkage, own.linkage = Linkage.linkonce_odr, Linkage.available_externally


class _PartCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


_INTERNAL = {
    **_OPTIONS,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _PartCompiler,
}

# These wrap a literal argument, for which Numba would compile the callee a second time.
plain_int = cast(Callable[[int], int], np.int64)
plain_bool = cast(Callable[[bool], bool], np.bool_)


def _cache_folder(module: str) -> str:
    """Named after a kernel's source and all that it imports, since Numba misses an edit in another file."""
    sources, waiting = {}, [module.rpartition(".")[2]]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
            waiting += re.findall(r"^from grnfit\.numerics\.(\w+) import", sources[name], re.MULTILINE)
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("grnfit")
    return str(Path(base) / hashlib.sha256("".join(sources.values()).encode()).hexdigest()[:16])


class _CheckedFiles:
    """A kernel's files in Numba's cache, where damage or a full disk costs only a compilation.

    They carry a checksum, because damaged machine code would crash the process.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, compiled: Any) -> None:
        content = serialize.dumps(compiled)
        with suppress(OSError):
            self._files.save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        try:
            digest, content = self._files.load(key) or (None, b"")
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None
        return pickle.loads(content) if hashlib.sha256(content).digest() == digest else None


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(function.__module__)
    try:
        compiled = numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
        if not numba.config.DISABLE_JIT:
            compiled._cache._cache_file = _CheckedFiles(compiled._cache._cache_file)
        return cast(Function, compiled)
    except RuntimeError:  # Numba found no folder that it can write, as in some containers
        return cast(Function, numba.njit(function, nogil=True, **_OPTIONS))
    finally:
        numba.config.CACHE_DIR = others_folder


def allocator(function: Function) -> Function:
    """Compile a function that only kernels call, and that may create arrays."""
    return cast(Function, numba.njit(function, **_INTERNAL))


def routine(function: Function) -> Function:
    """Compile a function that creates no arrays, and so is spared the cost of counting references."""
    return cast(Function, numba.njit(function, _nrt=False, forceinline=False, **_INTERNAL))


def hot(function: Function) -> Function:
    """A routine that is compiled into its callers' inner loops."""
    return cast(Function, numba.njit(function, _nrt=False, forceinline=True, **_INTERNAL))


def template(function: Function) -> Function:
    """Paste a function into its caller. It may take other functions and still be cached, or return a view."""
    return cast(Function, numba.njit(function, inline="always", **_OPTIONS))


def from_python(function: Function) -> Function:
    """The kernel of a routine or an allocator. A template stays Python, and calls such kernels."""
    with _making_kernels:
        return _from_python(function)


@cache
def _from_python(function: Function) -> Function:
    source, inlined = cast(Any, function).py_func, cast(Any, function).targetoptions.get("inline") == "always"
    if not inlined:
        return cast(Function, kernel(source))
    names = {name: source.__globals__.get(name) for name in source.__code__.co_names}
    kernels = {name: from_python(called) for name, called in names.items() if is_jitted(called)}
    return cast(Function, FunctionType(source.__code__, source.__globals__ | kernels))


def is_ready(compiled: Callable[..., Any]) -> bool:
    """Whether a call will not have to compile it."""
    return bool(getattr(compiled, "overloads", None))


class _CompilationNotice(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.announced = True
            notices.warning(
                "Compiling the solver for this machine. This happens once, and takes under a minute."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
