"""generate and bench."""

import numpy as np
import pytest
import scipy.sparse


def generated(rankfold, path, *options):
    rankfold.json("generate", "-o", path, *options)
    return scipy.sparse.load_npz(path)


def test_a_generated_corpus_behaves_like_text(rankfold, tmp_path):
    x = generated(rankfold, tmp_path / "x.npz", "--shape", "20000,60000,2000000")
    assert (x.shape, x.nnz, x.has_canonical_format) == ((20000, 60000), 2000000, True)
    assert 0.45 <= np.sort(np.bincount(x.indices))[-600:].sum() / x.nnz <= 0.56
    lengths = np.diff(x.indptr)
    assert 9 <= np.percentile(lengths, 99) / np.median(lengths) <= 16
    values = rankfold.json("svd", tmp_path / "x.npz", "--weight", "tfidf", "-k", 100)["singular_values"]
    assert np.polyfit(np.log(np.arange(2, 101)), np.log(values[1:]), 1)[0] == pytest.approx(-0.2, abs=0.04)


def test_it_has_as_many_topics_as_were_planted(rankfold, tmp_path):
    generated(rankfold, tmp_path / "x.npz", "--shape", "3000,5000,200000", "--topics", 7)
    values = np.array(
        rankfold.json("svd", tmp_path / "x.npz", "--weight", "tfidf", "-k", 15)["singular_values"]
    )
    assert np.flatnonzero(values[:-1] / values[1:] > 1.08)[-1] + 1 == 7


def test_it_depends_on_the_seed_and_not_on_the_threads(rankfold, tmp_path):
    first, second, other = (
        generated(rankfold, tmp_path / "x.npz", "--shape", "2000,3000,150000", *options)
        for options in (["--threads", 1], ["--threads", 3], ["--seed", 1])
    )
    assert (first != second).nnz == 0 < (first != other).nnz


@pytest.mark.parametrize("shape", [(1, 4, 1), (50, 40, 50), (50, 40, 499), (50, 40, 500)], ids=str)
def test_extreme_shapes_are_exact(rankfold, tmp_path, shape):
    x = generated(rankfold, tmp_path / "x.npz", "--shape", ",".join(map(str, shape)))
    assert (*x.shape, x.nnz) == shape


def test_bench_accounts_for_the_whole_fit(rankfold, posts):
    result = rankfold.json("bench", "--shape", "2000,3000,100000", "-k", 5, "--device", "cpu")
    assert [(run["device"], run["solver"], run["converged"]) for run in result["runs"]] == [
        ("cpu", "svd", True),
        ("cpu", "nmf", True),
    ]
    svd, nmf = result["runs"]
    assert svd["residual"] <= 1e-3 and 0 < nmf["energy"] <= svd["energy"]
    for run in result["runs"]:
        assert list(run["seconds"]) == [
            "upload",
            "transpose",
            "sparse",
            "dense",
            "download",
            "other",
            "total",
        ]
        assert min(run["seconds"].values()) >= 0 and run["host_peak_bytes"] > 8 * 100000
    assert "of the bandwidth" in rankfold.run("bench", posts, "-k", 2, "--device", "cpu").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bench"], "give INPUT or --shape"),
        (["bench", "posts.txt", "--shape", "nytimes"], "excludes"),
        (["generate", "--shape", "10,10"], "DOCS,TERMS,NONZEROS"),
        (["generate", "--shape", "10,100,5"], "can have 10 to 250 nonzeros"),
    ],
    ids=str,
)
def test_bad_usage(rankfold, arguments, message):
    assert message in rankfold.error(*arguments)
