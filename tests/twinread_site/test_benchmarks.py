"""Nothing else imports the benchmarks, so a move or a rename would break them unnoticed."""

import subprocess
import sys
from pathlib import Path


def test_the_leaderboard_benchmark_runs(monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.delenv("REDIS_URL", raising=False)
    command = [sys.executable, "-m", "benchmarks.leaderboard", "--items=20", "--runs=2"]

    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "2 runs over 20 items" in done.stdout
