import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("RANKFOLD_BUILD_DIR", Path(__file__).parents[1] / "build")).resolve()

TEXTS = [
    "Cats purr and cats nap",
    "Rockets fly to orbit, café rockets",
    "",
    "A cat naps; cats purr",
    "Orbit rockets launch",
]


class Rankfold:
    def __init__(self, program):
        self.program = program

    def run(self, *arguments, **options):
        return subprocess.run([self.program, *map(str, arguments)], capture_output=True, text=True, **options)

    def json(self, *arguments, status=0, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def error(self, *arguments, status=2, **options):
        """The one line that a failure prints."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (status, "")
        assert done.stderr.count("\n") == 1
        return done.stderr


@pytest.fixture
def rankfold():
    return Rankfold(BUILD / "bin" / "rankfold")


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps({"id": f"p{i}", "text": text}) + "\n" for i, text in enumerate(TEXTS)))
    return path


@pytest.fixture
def data_dir():
    if "RANKFOLD_DATA_DIR" not in os.environ:
        pytest.skip("RANKFOLD_DATA_DIR is not set")
    return Path(os.environ["RANKFOLD_DATA_DIR"])
