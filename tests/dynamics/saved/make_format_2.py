"""Write the folders in `format-2/`, which are frozen. They come from grnfit at commit 89f60ad.

With that installed, in the repository's root: python -m tests.dynamics.saved.make_format_2
"""

import gzip
import tempfile
from pathlib import Path

from tests.dynamics.saved.make_format_1 import FITS

if __name__ == "__main__":
    for name in ("profiling", "hierarchical-compare", "ridge-steady-states"):
        folder = Path(__file__).with_name("format-2") / name
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            FITS[name]().save(scratch, report=False)
            for path in (Path(scratch, "fit.json"), *Path(scratch).glob("*.csv")):
                (folder / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
