"""The analyses, one to a module. Each is imported when first used, so that `--help` stays quick."""

import pkgutil

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, [one.name for one in pkgutil.iter_modules(__path__)]
)
