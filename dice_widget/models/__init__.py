"""Estimators as prediction functions, and what is known about each model library."""
