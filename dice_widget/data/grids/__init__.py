"""The values that a feature is set to."""
