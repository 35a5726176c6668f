"""Exact ICE for tree ensembles, in one walk for the whole grid."""
