"""Scenes as bqplot figures, with their controls: the only code that knows the widget libraries."""
