"""The Python in the README and the docs runs, and the API page names everything public.

A block that cannot run here, such as one that needs a cluster, is fenced as ``py``.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gmmfast

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """A working directory that holds only a photograph, and no window for figures."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    from matplotlib import pyplot

    pyplot.switch_backend("Agg")
    pixels = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
    Image.fromarray(pixels).save("photo.jpg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_run_in_order_without_a_warning(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # Tracebacks give the page's lines.
        exec(compile(padding + block[1], str(page), "exec"), namespace)


def test_api_page_names_everything_public():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    names = {*gmmfast.__all__, *dir(gmmfast.Mixture), *gmmfast.GaussianMixture().get_params()}
    assert {name for name in names if not name.startswith("_")} <= words
