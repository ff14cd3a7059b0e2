"""The folders in which Numba caches kernels: where they lie, whether they are sound, and when they go.

They lie outside the installation, which may be read-only. Each is named after an installation and a version
of all the kernels' source, since Numba misses an edit in any file but the kernel's own.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_name

from grnfit.numerics.views import CHECKED

_KEPT_SECONDS = 30 * 24 * 3600
_DIGITS = "[0-9a-f]" * 16


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


_HERE = Path(__file__).parent
_INSTALLATION = _digest(str(_HERE), sys.prefix, get_host_cpu_name(), CHECKED)
_VERSION = _digest(sys.version, numba.__version__, *map(Path.read_bytes, sorted(_HERE.glob("*.py"))))


class KernelCache:
    """One kernel's folder. Damaged machine code would crash the process, so each file has a checksum."""

    def __init__(self, name: str) -> None:
        self._base = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("grnfit"))
        self.folder = self._base / f"kernels-{_INSTALLATION}-{_VERSION}" / name

    def open(self) -> bool:
        """Remove what is damaged or outdated. Returns whether the folder can be used."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()  # which also dates this use of it
            for path in self.folder.glob("*/*"):
                if not self._checksum_file(path).exists():
                    path.unlink()
        except OSError:
            return False
        self._remove_outdated()
        return True

    @property
    def any_code(self) -> bool:
        """Whether any kernel has been compiled here."""
        return {".nbi", ".nbc"} <= {path.suffix for path in self.folder.parent.glob("*/*/*")}

    def seal(self) -> None:
        """Record the checksums of what Numba has just written."""
        with suppress(OSError):
            for path in self.folder.glob("*/*.nb[ic]"):
                self._checksum_file(path).touch()

    def _checksum_file(self, path: Path) -> Path:
        """It is empty and says all in its name, so that several processes can write at once."""
        return self.folder / hashlib.sha256(path.read_bytes()).hexdigest()[:32]

    def _remove_outdated(self) -> None:
        """This installation's earlier kernels go at once, and another's when it has long left them unused."""
        unnamed = {path.parent for path in self._base.glob(f"{_DIGITS}/numerics_*")}  # from version 0.2.0
        for other in {*self._base.glob(f"kernels-{_DIGITS}-{_DIGITS}"), *unnamed} - {self.folder.parent}:
            with suppress(OSError):
                if _INSTALLATION in other.name or _last_use(other) < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(other)


def _last_use(folder: Path) -> float:
    """Listing a folder changes its time of access, so only that of a file counts."""
    read = (path.stat().st_atime for path in folder.rglob("*.nbi"))
    return max([*read, *(path.stat().st_mtime for path in (folder, *folder.iterdir()))])
