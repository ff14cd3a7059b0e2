"""`grnfit.analyze`: questions to ask of a result. Each returns an `Analysis`."""

import lazy_loader

# Each name in __init__.pyi is imported when it is first used, so that `--help` loads no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
