"""Axes, colours, paths and images, for any scene."""
