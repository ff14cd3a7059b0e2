"""What the user measured: conditions, their design, the log scale and the noise."""

import lazy_loader

# Options list the scales, and `--help` must load no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
