"""Running tasks on the workers of a Dask scheduler."""

import asyncio
import logging
import pickle
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from importlib.metadata import version
from typing import Any

from grnfit.errors import FitError, InputError, needing_extra, notices

_CONNECT_SECONDS = 5
_SECONDS_BETWEEN_COUNTS = 2
_LAST_PORT = 65_535
_RESUME = "Run the same command again to resume."


class _Cluster(Executor):
    """A Dask client as an executor, which sends a batch's function and its large arguments only once.

    They travel as bytes, which Dask neither looks into nor turns into read-only arrays.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._function: Callable[..., Any] | None = None
        self._sent: Any = None

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if function is not self._function:
                # A task's result can be made again when its worker dies. Scattered data cannot.
                self._sent = self._client.submit(bytes, pickle.dumps(function), pure=False)
                self._function = function
            arguments = pickle.dumps((args, kwargs))
            remote = self._client.submit(_run_task, _version(), self._sent, arguments, pure=False)
        local: Future[Any] = Future()
        remote.add_done_callback(partial(_fetch, local))
        return local


def _fetch(local: Future[Any], remote: Any) -> None:
    """Dask's own executor leaves a future pending for ever if the scheduler is lost during this step."""
    if local.set_running_or_notify_cancel():
        try:
            local.set_result(remote.result())
        except BaseException as error:
            local.set_exception(error)


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    with needing_extra("dask", "To use --scheduler, install Dask"):
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

    client, logs = _connect(str(address).strip()), list(logging.getLogger("distributed").handlers)
    for log in logs:
        log.addFilter(_worth_showing)
    try:
        with _watching_workers(client, address):
            yield _Cluster(client)
    except KilledWorker as error:
        raise FitError(
            "Several workers died on the same task. Their logs say why: often too little memory, "
            f"or no grnfit. {_RESUME}"
        ) from error
    except Exception as error:
        if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            raise FitError(
                f"The scheduler at {address} was lost, or cancelled the work. {_RESUME}"
            ) from error
        raise
    finally:
        client.close()
        for log in logs:
            log.removeFilter(_worth_showing)


@contextmanager
def _watching_workers(client: Any, address: str) -> Iterator[None]:
    """Say when there are none. The work waits for more, since a queue may still hold some."""
    ended = threading.Event()

    def watch(had_workers: bool) -> None:
        while not ended.wait(_SECONDS_BETWEEN_COUNTS):
            with suppress(Exception):  # the tasks report a lost scheduler
                has_workers = bool(client.nthreads(callback_timeout=_CONNECT_SECONDS))
                if had_workers and not has_workers and not ended.is_set():
                    notices.warning(
                        f"The scheduler at {address} has no workers left. Waiting for one to join. "
                        "Or press Ctrl-C, and run the same command later to resume."
                    )
                had_workers = has_workers

    if not (has_workers := bool(client.nthreads())):
        notices.warning(f"The scheduler at {address} has no workers yet. Waiting for one to join.")
    threading.Thread(target=watch, args=[has_workers], daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _worth_showing(record: logging.LogRecord) -> bool:
    """Not the tracebacks of a lost connection, which one error explains."""
    return not (record.exc_info and isinstance(record.exc_info[1], OSError | asyncio.CancelledError))


def _connect(address: str) -> Any:
    """Dask hangs on an address that it cannot use, and starts a cluster of its own on an empty one."""
    from distributed import Client, Security

    advice = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
    form = re.fullmatch(r"(?:(tcp|tls)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})", address)
    if not form or int(form[2]) > _LAST_PORT:
        raise InputError(f"--scheduler needs an address, not '{address}'. {advice}")
    try:
        security = Security().get_connection_args("client")
    except OSError as error:
        raise InputError(f"Cannot read the TLS files in Dask's configuration: {error}") from error
    if form[1] == "tls" and not security["ssl_context"]:
        raise InputError(f"{address} needs certificates: set distributed.comm.tls in Dask's configuration.")
    if form[1] == "tcp" and security["require_encryption"]:
        raise InputError(
            f"Dask's configuration requires encryption, so give a tls:// address, not {address}."
        )
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}. {advice}") from error


@cache
def _version() -> str:
    return version("grnfit")


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _run_task(wanted_version: str, function: bytes, arguments: bytes) -> Any:
    if wanted_version != _version():
        raise FitError(f"A worker has grnfit {_version()}. Install {wanted_version} on every machine.")
    args, kwargs = pickle.loads(arguments)
    return _unpack(function)(*args, **kwargs)
