"""Several processes give what one gives, and fail together."""

import json
import sys

import numpy as np
import pytest
import scipy.sparse
from conftest import Rankfold, expect_same_matrix, expect_same_model, mpirun


@pytest.mark.parametrize(
    ("ranks", "command"), [(2, "svd"), (3, "svd --center"), (3, "nmf"), (2, "nmf --loss kl --weight count")]
)
def test_ranks_agree_with_one_process(rankfold, data_dir, tmp_path, ranks, command):
    job = (*command.split(), data_dir / "newsgroups4.jsonl", "-k", 4)
    one = rankfold.json(*job, "-o", tmp_path / "one.npz")
    many = rankfold.on_ranks(ranks).json(*job, "-o", tmp_path / "many.npz", "--report", tmp_path / "a.html")
    expect_same_model(tmp_path / "many.npz", tmp_path / "one.npz")
    assert (many["documents"], many["nonzeros"]) == (one["documents"], one["nonzeros"])
    assert one["topics"][0]["terms"][0] in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("output", ["x.shards", "x.npz"])
def test_vectorize(rankfold, data_dir, tmp_path, output):
    job = ("vectorize", data_dir / "newsgroups4.jsonl", "--ngrams", "1:2", "--stem", "english", "--min-df", 2)
    rankfold.json(*job, "-o", tmp_path / "one.npz")
    rankfold.on_ranks(3).json(*job, "-o", tmp_path / output)
    rankfold.json("vectorize", tmp_path / output, "-o", tmp_path / "many.shards")
    expect_same_matrix(tmp_path / "many.shards", tmp_path / "one.npz")


@pytest.mark.parametrize("command", ["svd", "nmf"])
def test_more_ranks_than_documents(rankfold, tmp_path, command):
    (tmp_path / "a.txt").write_text("cats purr cats nap\nrockets fly cats\n")
    rankfold.json("vectorize", tmp_path / "a.txt", "--weight", "count", "-o", tmp_path / "x.shards")
    rankfold.json(command, tmp_path / "x.shards", "-k", 1, "-o", tmp_path / "one.npz")
    rankfold.on_ranks(3).json(command, tmp_path / "x.shards", "-k", 1, "-o", tmp_path / "many.npz")
    expect_same_model(tmp_path / "many.npz", tmp_path / "one.npz")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nmf x.shards -k 1", "row 29, column 3"),
        ("svd x.shards -k 1 -o missing/a.npz", "missing"),
        ("svd x.shards -k 99", "99"),
        ("topics a.npz", "use rankfold for the other commands"),
    ],
)
def test_an_error_on_one_rank_ends_all_with_one_message(rankfold, tmp_path, arguments, cause):
    matrix = np.ones((30, 4))
    matrix[-1, -1] = -1
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_array(matrix))
    rankfold.json("vectorize", tmp_path / "x.npz", "-o", tmp_path / "x.shards")
    assert cause in rankfold.on_ranks(3).error(*arguments.split(), cwd=tmp_path)


SCRIPT = """
import json, numpy as np, rankfold, scipy.sparse
from mpi4py import MPI

comm = MPI.COMM_WORLD
whole = scipy.sparse.load_npz("x.npz")
own = [whole[:7], None, whole[7:]][comm.rank]
model = rankfold.factorize("svd", own, 3, comm=comm)
errors = []
for wrong in (whole * np.nan, whole[:, :5], "missing.npz"):
    try:
        rankfold.factorize("nmf", wrong if comm.rank == 2 or isinstance(wrong, str) else own, 3, comm=comm)
    except ValueError as error:
        errors.append(str(error))
errors = comm.gather(errors)
if comm.rank == 0:
    model.save("many.npz")
    print(json.dumps(errors))
"""


def test_mpi4py_with_uneven_and_empty_shares(rankfold, tmp_path):
    rankfold.json("generate", "--shape", "300,200,5000", "--topics", 3, "-o", tmp_path / "planted.npz")
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.load_npz(tmp_path / "planted.npz"))
    done = Rankfold(sys.executable, mpirun(3)).run("-c", SCRIPT, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [len(errors) for errors in json.loads(done.stdout)] == [3, 3, 3]
    rankfold.json("svd", tmp_path / "x.npz", "-k", 3, "-o", tmp_path / "one.npz")
    with np.load(tmp_path / "many.npz") as many, np.load(tmp_path / "one.npz") as one:
        np.testing.assert_allclose(many["document_topics"], one["document_topics"], atol=0.02)
