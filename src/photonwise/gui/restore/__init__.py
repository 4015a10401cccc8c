"""The Restore widget, in `widget`, and its sections."""
