"""Fit models of gene regulatory networks to expression data."""

import lazy_loader

# Each name in __init__.pyi is imported when it is first used, so that `--help` loads no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
