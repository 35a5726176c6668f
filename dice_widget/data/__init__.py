"""The user's table and the grid: the only code that tells table libraries apart."""
