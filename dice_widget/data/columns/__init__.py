"""What kind of feature a column, or a group of columns, is."""
