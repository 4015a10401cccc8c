"""Architectures, the unrolled solver, model files and the shipped models."""
