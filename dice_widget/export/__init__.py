"""Scenes as matplotlib figures and HTML reports, for readers without a kernel."""
