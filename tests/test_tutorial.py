"""The tutorial notebook is stored without outputs, and a real kernel runs it."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def test_the_tutorial_runs_and_every_result_displays(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.km = client.create_kernel_manager()
    client.km.kernel_spec_manager.kernel_dirs = []  # this Python's kernel, not one that the user installed
    client.execute(cleanup_kc=True)

    for cell in cells[:-1]:
        assert not [output for output in cell.outputs if output.output_type == "stream"]
        shown = cell.outputs[-1].data
        assert {"text/html", "image/svg+xml"} & set(shown) and len(shown["text/plain"]) < 1500
        assert ("application/vnd.holoviews_exec.v0+json" in shown) == (".plot_" in cell.source)
        assert "ImportedStyleSheet" not in shown.get("text/html", "")
    assert (tmp_path / "pressure.png").read_bytes().startswith(b"\x89PNG")
