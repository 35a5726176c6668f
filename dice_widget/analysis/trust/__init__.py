"""Whether a PDP can be trusted, where not, and because of which features."""
