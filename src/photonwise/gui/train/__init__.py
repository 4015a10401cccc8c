"""The Train widget, in `widget`, and its parts."""
