"""The joint effect of two features, and the ranking of all pairs."""
