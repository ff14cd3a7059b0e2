"""Decorators that compile functions with Numba, through its documented interfaces alone."""

import os
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import intrinsic, register_jitable

from grnfit.errors import notices
from grnfit.numerics.kernel_cache import KernelCache
from grnfit.numerics.views import viewed, viewed_type
from grnfit.tasks.threads import deferring_interrupts, interruptibly

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: each kernel has its own copy of a routine, optimised anew, and a process runs whichever copy it
# loaded first. Only under strict arithmetic do they all round alike.
_OPTIONS = {"error_model": "numpy"}
_INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"


class _Kernel:
    """A compiled function that Python calls, with the files in which it is cached."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._cache = function, KernelCache(function.__name__)
        self._compiled: Any = None
        self._signatures = 0
        update_wrapper(self, function)

    @property
    def is_ready(self) -> bool:
        return self._signatures > 0

    def __call__(self, *arguments: Any) -> Any:
        if not self.is_ready and threading.current_thread() is threading.main_thread():
            return interruptibly(self, *arguments)  # Ctrl-C need not wait for a compilation
        compiled = self._compiled or self._load()
        try:
            with deferring_interrupts():
                return compiled(*arguments)
        except OSError:  # it was compiled, but the disk had no room for it
            with deferring_interrupts():
                return compiled(*arguments)
        finally:
            if self._signatures != (signatures := len(compiled.signatures)):
                self._signatures = signatures
                self._cache.seal()

    def _load(self) -> Any:
        with _loading:
            if self._compiled is None:
                is_cached = self._cache.open()
                if not (is_cached and self._cache.any_code):
                    _announce()
                others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._cache.folder)
                try:
                    self._compiled = numba.njit(
                        self._function, cache=is_cached, nogil=True, no_cfunc_wrapper=True, **_OPTIONS
                    )
                finally:
                    numba.config.CACHE_DIR = others_folder
        return self._compiled


_loading = threading.Lock()  # loading changes a setting of Numba's for a moment


@cache
def _announce() -> None:
    notices.warning("Compiling the solver for this machine. This happens once, and takes under a minute.")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return function if _INTERPRETED else cast(Function, _Kernel(function))


def is_ready(compiled: Callable[..., Any]) -> bool:
    """Whether a call of this kernel will not have to compile it."""
    return getattr(compiled, "is_ready", False)


def routine(function: Function, inlined: bool = False) -> Function:
    """Compile a function that only compiled code calls. It gets each array as a view (see `views`).

    The caller keeps the arrays alive during the call, so a routine may return a view only to another routine,
    but see `as_views`.
    """
    if _INTERPRETED:
        return function
    register_jitable(forceinline=inlined, **_OPTIONS)(function)

    @cache  # Numba would compile it again for each caller that has other options
    def resolve(typing: Any, kinds: Any) -> tuple[Any, Any]:
        callee = typing.resolve_value_type(function)
        return callee, callee.get_call_type(typing, kinds, {})

    def call(typing: Any, *arguments: Any) -> Any:
        callee, signature = resolve(typing, tuple(map(viewed_type, arguments)))

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            given = (builder.extract_value(values[0], index) for index in range(len(arguments)))
            views = [viewed(context, builder, *one) for one in zip(given, arguments, strict=True)]
            return context.get_function(callee, signature)(builder, views)

        return signature.return_type(types.Tuple(arguments)), emit

    call.__name__ = function.__name__
    return cast(Function, intrinsic(call))


def inlined(function: Function) -> Function:
    """A routine that is compiled into its callers' inner loops."""
    return routine(function, inlined=True)


def template(function: Function) -> Function:
    """Paste a function into its caller. It may take other functions and still be cached.

    It also shortens a compilation, in which Numba optimises each routine again for every caller above it.
    """
    return cast(Function, numba.njit(function, inline="always", **_OPTIONS))


def _entries(view: Any) -> Any:
    """A view of one axis, as something to loop over."""
    return numba.carray(view.data, view.size)


entries = iter if _INTERPRETED else inlined(_entries)


@inlined
def as_views(arrays: Any) -> Any:
    """For a kernel, which then counts no references. That takes long to compile where there are many.

    Python keeps the kernel's arguments alive. Arrays that it made itself need `keep_alive`.
    """
    return arrays


@inlined
def keep_alive(arrays: Any) -> None:
    """Numba frees an array after its last use, so this is called after the last use of its view."""
