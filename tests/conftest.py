import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

BUILD = Path(os.environ.get("RANKFOLD_BUILD_DIR", Path(__file__).parents[1] / "build")).resolve()

TEXTS = [
    "Cats purr and cats nap",
    "Rockets fly to orbit, café rockets",
    "",
    "A cat naps; cats purr",
    "Orbit rockets launch",
]


def mpirun(ranks):
    """On loopback, with any number of cores, and silent itself."""
    options = "--allow-run-as-root --oversubscribe --bind-to none --quiet --timeout 120 -x OMP_NUM_THREADS=1"
    links = "--mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
    return ["mpirun", *options.split(), *links.split(), "-n", str(ranks)]


class Rankfold:
    def __init__(self, program, launcher=()):
        self.program = program
        self.launcher = launcher

    def on_ranks(self, ranks):
        return Rankfold(self.program.with_name("rankfold-mpi"), mpirun(ranks))

    def run(self, *arguments, **options):
        command = [*self.launcher, self.program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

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


@pytest.fixture(scope="session")
def rankfold():
    return Rankfold(BUILD / "bin" / "rankfold")


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps({"id": f"p{i}", "text": text}) + "\n" for i, text in enumerate(TEXTS)))
    return path


def load_shards(folder):
    """As docs/formats.md says, and with no help from rankfold: the matrix, its terms and its ids."""
    with np.load(folder / "rankfold-shards.npz") as index:
        width = json.loads(index["manifest.json"])["terms"]
        terms = index["vocabulary.txt"].decode().splitlines() if "vocabulary.txt" in index else []
    parts = []
    for file in sorted(folder.glob("*.indptr.npy")):
        arrays = [
            np.load(folder / file.name.replace("indptr", name)) for name in ("data", "indices", "indptr")
        ]
        parts.append(scipy.sparse.csr_array(tuple(arrays), shape=(len(arrays[2]) - 1, width)))
    ids = [name for file in sorted(folder.glob("*.ids.json")) for name in json.loads(file.read_text())]
    return scipy.sparse.vstack(parts, "csr"), terms, ids


def expect_same_matrix(folder, file):
    matrix, terms, ids = load_shards(folder)
    expected = scipy.sparse.load_npz(file)
    with np.load(file) as members:
        assert terms == members["vocabulary.txt"].decode().splitlines()
        assert ids == json.loads(members["document_ids.json"])
    assert (matrix.shape, matrix.nnz) == (expected.shape, expected.nnz)
    assert abs(matrix - expected).max() < 1e-12


def expect_same_model(file, other):
    """The same approximation of the same documents, with topics in the same order."""
    with np.load(file) as ours, np.load(other) as theirs:
        assert sorted(ours) == sorted(theirs)
        for name in {"vocabulary.txt", "document_ids.json"} & set(ours):
            assert ours[name] == theirs[name]
        for name in ("components", "document_topics"):
            assert np.linalg.norm(ours[name] - theirs[name]) < 0.02 * np.linalg.norm(theirs[name])
        if "singular_values" in ours:
            np.testing.assert_allclose(ours["singular_values"], theirs["singular_values"], rtol=1e-4)


@pytest.fixture(scope="session")
def data_dir():
    if "RANKFOLD_DATA_DIR" not in os.environ:
        pytest.skip("RANKFOLD_DATA_DIR is not set")
    return Path(os.environ["RANKFOLD_DATA_DIR"])
