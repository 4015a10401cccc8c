"""The napari plugin. Widgets hold no mathematics: they gather settings and show results."""
