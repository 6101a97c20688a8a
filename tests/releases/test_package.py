import os
import subprocess
import sys
from pathlib import Path


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    def python(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, Path(__file__).parents[2])
    python("-m", "pip", "install", "--no-deps", "--target", "site", next(tmp_path.glob("*.whl")))
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = python("-c", "import app, migrations, workers; print(app, migrations, workers)", env=installed)
    assert where.count(str(tmp_path)) == 3
    printed = python("site/bin/spanwatch", "demo", "--exit", "--port", "0", env=installed)
    assert all(
        part in printed
        for part in ("watches 1 response", "sensor alarm", "structural alarm", "needs a visit: T4", "act now")
    )
    assert "% from a day after the drop" in printed
