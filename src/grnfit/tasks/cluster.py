"""Running tasks on the workers of a Dask scheduler."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from grnfit.errors import FitError, InputError, notices

_CONNECT_SECONDS = 5
_RESUME = "Run the same command again to resume."


class _Cluster(Executor):
    """Sends a batch's function, which holds its large arguments, once and not with every task.

    Both travel as bytes, which Dask neither looks into nor turns into read-only arrays.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._function: Callable[..., Any] | None = None
        self._sent: Any = None

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if function is not self._function:
                # A task's result can be made again when its worker dies. Scattered data cannot.
                self._sent = self._client.submit(bytes, pickle.dumps(function), pure=False)
                self._function = function
            return self._executor.submit(_run_task, _version(), self._sent, pickle.dumps((args, kwargs)))


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("To use --scheduler, install Dask: pip install 'grnfit[dask]'") from error

    advice = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster of its own
        raise InputError(f"--scheduler needs an address. {advice}")
    try:
        client = Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f" ({error})" if isinstance(error, ValueError) else ""
        raise InputError(f"Cannot reach a Dask scheduler at {address}{cause}. {advice}") from error
    try:
        if not client.nthreads():
            notices.warning(f"The scheduler at {address} has no workers yet. Waiting for one to join.")
        yield _Cluster(client)
    except KilledWorker as error:
        raise FitError(
            f"Several workers died on the same task. Their logs say why: often too little memory. {_RESUME}"
        ) from error
    except Exception as error:
        if isinstance(error, CancelledError) or client.status != "running":
            raise FitError(
                f"The scheduler at {address} was lost, or cancelled the work. {_RESUME}"
            ) from error
        raise
    finally:
        client.close()


@cache
def _version() -> str:
    return version("grnfit")


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _run_task(wanted_version: str, function: bytes, arguments: bytes) -> Any:
    if wanted_version != _version():
        raise FitError(f"A worker has grnfit {_version()}. Install {wanted_version} on every machine.")
    args, kwargs = pickle.loads(arguments)
    return _unpack(function)(*args, **kwargs)
