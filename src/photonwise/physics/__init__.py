"""How an image is formed: the PSF, the blur and the noise."""
