"""This package holds players, the arena and trainers.

Each name is imported on first use, so playing never needs torch.
"""

import lazy_loader

from gin_env import __version__ as __version__

# The public names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
