"""Estimators as prediction functions: the only code that tells model libraries apart."""
