"""One class for each table library, behind the interface in `base`."""
