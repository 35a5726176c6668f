"""The cards of all features."""
