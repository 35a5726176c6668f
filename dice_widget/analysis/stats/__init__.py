"""Statistics of one feature's curves, one to a file."""
