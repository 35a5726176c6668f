"""The widget's life in a notebook: the picture that is saved with a cell, and cells run again."""
