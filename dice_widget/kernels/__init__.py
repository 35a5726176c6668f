"""(model, rows, grid) -> ICE matrix."""
