"""`fit.json`: a few headline figures, and everything needed to load the fit again."""

from grnfit.dynamics.saved.files import ARCHIVE, FORMAT_VERSION, read_archive, write_archive

__all__ = ["ARCHIVE", "FORMAT_VERSION", "read_archive", "write_archive"]
