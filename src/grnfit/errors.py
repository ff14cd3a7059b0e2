"""How grnfit tells its user that something is wrong, or was decided for them."""

import difflib
import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Notices are warnings on this logger, so that a script shows them without setting up logging.
notices = logging.getLogger("grnfit")


class InputError(ValueError):
    """The user's input is at fault. Each fault says where it is and what to change."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class FitError(RuntimeError):
    """The input was sound, but the computation failed."""


class Faults:
    """A collection of faults in the input, so that one run reports them all."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, fault: str) -> None:
        self.found.append(fault)

    def collecting(self) -> "Faults":
        """Keep the faults of an `InputError` raised in the block, and carry on after it."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, InputError):
            self.found.extend(error.faults)
        return isinstance(error, InputError)

    def raise_if_any(self) -> None:
        if self.found:
            raise InputError(*dict.fromkeys(self.found))


@contextmanager
def needing_extra(extra: str, advice: str) -> Iterator[None]:
    """Answer a failed import in the block with the line that installs the extra."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"{advice}: pip install 'grnfit[{extra}]'") from error


def listing(names: Iterable[str], most: int = 8) -> str:
    """Names for a message: 'A, B, C and 40 more'."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def time_in_words(time: float, unit: str | None, digits: int = 6) -> str:
    """'2 hours', '1 hour', or 'time 2' where there is no unit. It is empty for no time."""
    if math.isnan(time):
        return ""
    number = f"{float(f'{time:.{digits}g}'):g}"
    if not unit:
        return f"time {number}"
    return f"{number} {unit.removesuffix('s') if number == '1' and unit not in ('s', 'ms') else unit}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name closest to a mistyped one, or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1, cutoff=0.7)
    return f" Did you mean {spellings[close[0]]}?" if close else ""
