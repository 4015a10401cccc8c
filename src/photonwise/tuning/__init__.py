"""Settings worked out from the image: calibration, automatic strength and metrics."""
