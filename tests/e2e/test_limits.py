"""bench/run cpu.limits takes the time and memory of the same refusals."""

import shutil

import pytest
from limits import CASES, command_of, tiff

from support import files_under, launch_failure, spate


@pytest.mark.parametrize("case", CASES)
def test_past_the_limit(case, tmp_path):
    command = command_of(case)
    inputs = files_under(".")
    done = spate(*command, check=False)
    assert done.returncode != 0 and CASES[case][1] in done.stderr, done.stderr
    assert files_under(".") == inputs
    shutil.rmtree(tmp_path)


def test_too_many_bands_to_pass_on():
    pipeline = f"spaterastersrc location={tiff(samples=4097)} ! spaterastersink location=b.tif"
    assert "4097 bands are past the limit of 4096" in launch_failure(pipeline, "b.tif")
