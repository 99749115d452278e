"""Compiled models. Numba's disk cache watches one file at a time, so each kernel stays in its own."""
