"""Run notebooks and store them so that they read well without a kernel.

Takes the paths of notebooks, and by default the course.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

COURSE = sorted(Path(__file__).resolve().parent.glob("[0-9]*.ipynb"))
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def execute(notebook, folder):
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    client.execute(cwd=str(folder))


def strip(notebook):
    """Drop all that points at a live widget, which front ends would show in place of a picture."""
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or COURSE:
        print(path.name, flush=True)
        notebook = nbformat.read(path, as_version=4)
        execute(notebook, path.parent)
        strip(notebook)
        nbformat.write(notebook, path)
