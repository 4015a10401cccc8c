"""Restore blurred, photon-limited images. The public names are listed in `__init__.pyi`."""

import os

import lazy_loader

# Like NumPy, have torch ask for huge pages, which take a third off a large stack's time. It reads
# this at its first allocation, and would warn on a system without them.
if os.access("/sys/kernel/mm/transparent_hugepage", os.F_OK):
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
