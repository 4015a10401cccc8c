"""How an image is formed: the PSF, the blur and the noise."""

import lazy_loader

# `photonwise.psf` looks the subpackage up here, perhaps before anything has imported it.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["psf"])
