"""Run notebooks and store them small, and the same from run to run.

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
    """Keep only the PNG of each widget, since all else names the session that made it."""
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if WIDGET_VIEW not in out.get("data", {})]
            for output in cell.outputs:
                if output.get("metadata", {}).pop("dice_widget", None):
                    del output.data["text/html"]


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or COURSE:
        print(path.name, flush=True)
        notebook = nbformat.read(path, as_version=4)
        execute(notebook, path.parent)
        strip(notebook)
        nbformat.write(notebook, path)
