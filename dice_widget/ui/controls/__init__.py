"""The controls, each bound to a trait."""
