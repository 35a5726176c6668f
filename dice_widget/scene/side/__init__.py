"""The side column: why the curves disagree, and the row that was clicked."""
