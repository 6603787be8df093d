"""A corpus that is larger than --memory gives what it gives in memory."""

import csv
import gzip
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from conftest import expect_same_matrix, expect_same_model, load_shards

SMALL = ("--memory", "24M")


@pytest.fixture(scope="module")
def corpora(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    with gzip.open(data_dir / "newsgroups20.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines][::5]
    for record in records[::97]:
        record["text"] = ""
    (folder / "a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "a.jsonl.gz").write_bytes(gzip.compress((folder / "a.jsonl").read_bytes(), 1))
    (folder / "a.json").write_text(json.dumps([record["text"] for record in records], indent=1))
    (folder / "a.txt").write_text("".join(" ".join(record["text"].split()) + "\n" for record in records))
    with open(folder / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows([["text", "n"], *([record["text"], 1] for record in records)])
    (folder / "files").mkdir()
    for number, record in enumerate(records):
        (folder / "files" / str(number)).write_text(record["text"])
    shutil.make_archive(folder / "a", "tar", folder / "files")
    (folder / "terms").write_text("space\nzzzzzz\ngod\nhard disk\n")
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "a.jsonl.gz",
        "a.json --weight count",
        "a.txt --weight bm25",
        "a.csv --weight log-entropy",
        "files --weight binary",
        "a.tar",
        "a.jsonl --ngrams 1:3",
        "a.jsonl --ngrams 1:2 --stem english",
        "a.jsonl --ngrams 1:2 --min-df 2 --max-df 0.05 --max-terms 30000",
        "a.jsonl --ngrams 1:2 --vocabulary terms",
    ],
)
def test_shards_hold_the_matrix(rankfold, corpora, tmp_path, arguments):
    whole = rankfold.json("vectorize", *arguments.split(), "-o", tmp_path / "x.npz", cwd=corpora)
    # An archive, and the names of stems, are held whole.
    limit = ("--memory", "48M") if "a.tar" in arguments or "--stem" in arguments else SMALL
    split = rankfold.json("vectorize", *arguments.split(), "-o", f"{tmp_path}/x/", *limit, cwd=corpora)
    assert len(list(tmp_path.glob("x/*.data.npy"))) > 1 or arguments == "a.tar"
    expect_same_matrix(tmp_path / "x", tmp_path / "x.npz")
    assert all(whole[size] == split[size] for size in ("documents", "terms", "nonzeros"))


@pytest.mark.parametrize(("name", "bad"), [("a.jsonl", b"{"), ("a.txt", b"\xff"), ("a.csv", b"x,y,z")])
def test_a_late_error_has_its_line_and_spares_the_earlier_shards(
    rankfold, corpora, posts, tmp_path, name, bad
):
    rankfold.json("vectorize", posts, "-o", tmp_path / "x.shards")
    (tmp_path / name).write_bytes((corpora / name).read_bytes() + bad)
    message = rankfold.error("vectorize", tmp_path / name, "-o", tmp_path / "x.shards", *SMALL)
    assert message == rankfold.error("vectorize", tmp_path / name)
    assert load_shards(tmp_path / "x.shards")[2] == ["p0", "p1", "p2", "p3", "p4"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "posts.jsonl", "x.shards"]


def test_only_shards_are_replaced(rankfold, corpora, posts, tmp_path):
    rankfold.json("vectorize", corpora / "a.txt", "-o", tmp_path / "x.shards", *SMALL)
    rankfold.json("vectorize", posts, "-o", tmp_path / "x.shards")
    assert load_shards(tmp_path / "x.shards")[0].shape[0] == 5
    (tmp_path / "x.shards" / "notes.txt").write_text("mine")
    assert "holds notes.txt" in rankfold.error("vectorize", posts, "-o", tmp_path / "x.shards")
    assert (tmp_path / "x.shards" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("suffix", "damage", "cause"),
    [
        ("data.npy", lambda content: content[:-1] + b"\0", "checksum is wrong"),
        ("ids.json", lambda content: content.replace(b"p1", b"p9"), "checksum is wrong"),
        ("indices.npy", lambda content: content[:-4], "0000000000.indices.npy"),
        ("indptr.npy", None, "0000000000.indptr.npy"),
    ],
)
def test_damaged_shards_are_refused(rankfold, posts, tmp_path, suffix, damage, cause):
    rankfold.json("vectorize", posts, "-o", tmp_path / "x.shards")
    file = tmp_path / "x.shards" / f"0000000000.{suffix}"
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    assert cause in rankfold.error("svd", tmp_path / "x.shards", "-k", 1)


def test_shards_are_not_mistaken_or_overwritten(rankfold, posts, tmp_path):
    rankfold.json("vectorize", posts, "-o", "x.shards", cwd=tmp_path)
    index = "x.shards/rankfold-shards.npz"
    assert "would replace" in rankfold.error("svd", "x.shards", "-k", 1, "-o", index, cwd=tmp_path)
    posts.write_text(posts.read_text().replace("p1", "other"))
    rankfold.json("svd", posts, "-k", 1, "-o", "a.npz", cwd=tmp_path)
    assert 'document 2 is "p1"' in rankfold.error("topics", "a.npz", "--corpus", "x.shards", cwd=tmp_path)
    (tmp_path / index).unlink()
    assert index in rankfold.error("svd", "x.shards", "-k", 1, cwd=tmp_path)


def test_shards_of_format_version_1_open(rankfold, posts, tmp_path):
    rankfold.json(
        "svd", Path(__file__).parent / "fixtures" / "version-1.shards", "-k", 2, "-o", tmp_path / "a.npz"
    )
    rankfold.json("svd", posts, "--ngrams", "1:2", "--stem", "english", "-k", 2, "-o", tmp_path / "b.npz")
    expect_same_model(tmp_path / "a.npz", tmp_path / "b.npz")
    manifests = [
        json.loads(zipfile.Path(tmp_path / name, "manifest.json").read_text()) for name in ("a.npz", "b.npz")
    ]
    assert manifests[0]["text"] == manifests[1]["text"]


@pytest.fixture(scope="module")
def planted(rankfold, tmp_path_factory):
    """64 MB of entries."""
    path = tmp_path_factory.mktemp("planted") / "x.shards"
    rankfold.json("generate", "--shape", "100000,3000,8000000", "--topics", 6, "-o", path)
    return path


@pytest.mark.parametrize("command", ["svd", "nmf"])
def test_streaming_gives_the_resident_model(rankfold, planted, tmp_path, command):
    (tmp_path / "scratch").mkdir()
    streamed = (*SMALL, "--scratch", tmp_path / "scratch")
    for name, limits in {"resident": (), "streamed": streamed}.items():
        rankfold.json(*command.split(), planted, "-k", 6, "-o", tmp_path / f"{name}.npz", *limits)
        rankfold.json(
            "transform", tmp_path / "resident.npz", planted, "-o", tmp_path / f"{name}.npy", *limits
        )
    expect_same_model(tmp_path / "streamed.npz", tmp_path / "resident.npz")
    weights = np.load(tmp_path / "resident.npy")
    np.testing.assert_allclose(np.load(tmp_path / "streamed.npy"), weights, atol=1e-5 * abs(weights).max())
    assert not list((tmp_path / "scratch").iterdir())


def test_scratch_is_named_when_it_cannot_be_used(rankfold, planted, tmp_path):
    assert "missing" in rankfold.error("svd", planted, "-k", 2, *SMALL, "--scratch", tmp_path / "missing")


def test_a_matrix_becomes_shards_and_back(rankfold, tmp_path):
    matrix = scipy.sparse.random_array((40, 9), density=0.1, rng=0, format="csr")
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    rankfold.json("vectorize", tmp_path / "a.npz", "-o", tmp_path / "x.shards")
    rankfold.json("vectorize", tmp_path / "x.shards", "-o", tmp_path / "b.npz")
    assert (scipy.sparse.load_npz(tmp_path / "b.npz") != matrix).nnz == 0


def test_freed_panels_do_not_count_against_the_budget(rankfold, tmp_path):
    rankfold.json("generate", "--shape", "50000,20000,9000000", "-o", "counts.shards", cwd=tmp_path)
    rankfold.json("vectorize", "counts.shards", "--weight", "tfidf", "-o", "x.shards", cwd=tmp_path)
    assert rankfold.json("svd", "x.shards", "-k", 20, "--memory", "30M", cwd=tmp_path)["converged"]
