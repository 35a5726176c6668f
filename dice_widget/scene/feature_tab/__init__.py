"""The panes of one feature."""
