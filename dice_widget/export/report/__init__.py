"""The document that one hands to a reviewer: one HTML file with no script, that loads nothing."""

from dice_widget.export.report.contents import Brief
from dice_widget.export.report.document import report_html

__all__ = ["Brief", "report_html"]
