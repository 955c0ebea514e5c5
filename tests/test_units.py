"""Runs the C unit and property tests."""

import subprocess

import pytest

from support.sandbox import BUILD, SOURCE

AREAS = sorted(path.stem for path in (SOURCE / "tests/unit").glob("test_*.c"))


@pytest.mark.parametrize("area", AREAS)
def test_unit(area):
    result = subprocess.run([BUILD / "tests/unit" / area], capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout + result.stderr
    if "SKIPPED" in result.stdout + result.stderr:
        pytest.skip("some cases need root or a newer kernel")
