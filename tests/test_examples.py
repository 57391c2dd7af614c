"""The example scripts keep working."""

from pathlib import Path

import pytest

from support import run_python


def needs_arguments(script):
    source = script.read_text(encoding="utf-8")
    return "argparse" in source or "sys.argv" in source


SCRIPTS = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize(
    "script", [s for s in SCRIPTS if not needs_arguments(s)], ids=lambda script: script.name
)
def test_runs_without_a_warning_and_reports(script, tmp_path):
    assert run_python(script, cwd=tmp_path, MPLBACKEND="Agg").strip()
