"""Discriminant analysis with the numbers and printed text of R's MASS."""

import importlib

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, and each is imported on first use.
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    # The estimators need an extra, so they stay out of __all__.
    return importlib.import_module(".sklearn", __name__) if name == "sklearn" else _public(name)
