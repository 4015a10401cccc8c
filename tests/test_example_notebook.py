from pathlib import Path

import nbclient
import nbformat

NOTEBOOK = Path(__file__).parents[1] / "examples" / "simulate_and_compare.ipynb"


def test_the_example_notebook_runs_and_shows_its_pictures(tmp_path):
    notebook = nbclient.execute(nbformat.read(NOTEBOOK, as_version=4), cwd=tmp_path, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [html for output in outputs if (html := output.get("data", {}).get("text/html"))]
    assert [page.count("<img") for page in pages] == [3, 5, 5, 4]
    assert "PSNR" in pages[1] and "held-out" in pages[2]
