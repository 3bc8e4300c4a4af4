import json
import subprocess
import sys

from tests.security.past_limits import CASES, documented_limits


def test_each_limit_in_the_docs_is_refused_under_a_memory_cap(tmp_path):
    assert list(documented_limits()) == list(CASES)

    command = [sys.executable, "-m", "tests.security.past_limits", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == dict.fromkeys(CASES, "refused")
