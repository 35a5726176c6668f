"""Kernels for models whose score parts into a term for the row and a term for the point."""
