"""What a killed export or backup had written is removed by the next one."""

import subprocess
import sys

from crawler.files import written_whole

KILLED = """
import os, pathlib
from crawler.files import written_whole
with written_whole(pathlib.Path("monday.csv")) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_the_draft_of_a_killed_process_goes_and_that_of_a_living_one_stays(tmp_path):
    with written_whole(tmp_path / "slow.csv") as slow:
        slow.write_text("whole")
        subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path)
        assert len(list(tmp_path.iterdir())) == 2
        with written_whole(tmp_path / "tuesday.csv") as draft:
            draft.write_text("whole")
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == {"slow.csv": "whole", "tuesday.csv": "whole"}
