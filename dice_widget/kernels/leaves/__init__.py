"""Kernels for trees that the tree kernel cannot add up."""
