"""Each notebook runs from top to bottom, with smaller values for its parameters."""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT

pytestmark = pytest.mark.any_backend

# The smaller values, and the kinds of rich output that the reader should get.
CASES = {
    "1_fine_tune": ("CLIPS, WEIGHTS, SIZE, SEGMENTS, EPOCHS = 3, None, 32, 2, 1", {"image/png", "text/html"}),
    "2_own_model": ("CLIPS, SIZE, EPOCHS = 3, 24, 1", {"text/html"}),
    "3_actionvlad_two_streams": ("CLIPS, SIZE, SEGMENTS, CLUSTERS, EPOCHS = 2, 32, 2, 4, 1", {"image/png"}),
    "4_localize": ("VIDEOS, SIZE, EPOCHS = 4, 16, 2", {"image/png"}),
    "5_export_and_serve": ("CLIPS, SIZE, EPOCHS = 3, 16, 1", set()),
}


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path, tmp_path):
    notebook, (values, rich) = nbformat.read(path, as_version=4), CASES[path.stem]
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without their outputs"
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    parameters.source += f"\n{values}"
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert rich <= {kind for output in outputs for kind in output.get("data", ())}
