"""Fitting models: generated scenes, data sets and the loop."""
