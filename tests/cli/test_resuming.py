"""Checkpoints and warm starts."""

import random
import subprocess
import time

import numpy as np
import pytest
from conftest import expect_same_model


def states(folder):
    return {path.name for path in folder.glob("rank-0/*.state")}


@pytest.mark.parametrize("command", ["svd -k 40 --tol 1e-9", "nmf -k 12 --tol 1e-7 --restarts 2"])
def test_a_job_that_is_killed_again_and_again_reaches_the_same_result(rankfold, data_dir, tmp_path, command):
    job = [*command.split(), data_dir / "newsgroups4.jsonl", "--ngrams", "1:2", "--threads", "1"]
    whole = rankfold.json(*job, "-o", tmp_path / "whole.npz")
    job += ["--checkpoint", tmp_path / "states", "-o", tmp_path / "resumed.npz"]
    moments, kills = random.Random(0), 0
    for _ in range(6):
        earlier = states(tmp_path / "states")
        with subprocess.Popen([rankfold.program, *job], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and states(tmp_path / "states") == earlier:
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.03))
            process.kill()
        kills += process.returncode < 0
    assert kills > 0
    assert rankfold.json(*job)["topics"] == whole["topics"]
    with np.load(tmp_path / "whole.npz") as expected, np.load(tmp_path / "resumed.npz") as resumed:
        for name in ("components", "document_topics"):
            np.testing.assert_array_equal(resumed[name], expected[name])


def test_another_jobs_checkpoint_and_a_damaged_one_are_refused(rankfold, data_dir, tmp_path):
    job = ("nmf", data_dir / "newsgroups4.jsonl", "--checkpoint", tmp_path)
    rankfold.json(*job, "-k", 3)
    for other in ("-k 4", "-k 3 --seed 1", "-k 3 --weight count"):
        assert "another job" in rankfold.error(*job, *other.split())
    for state in tmp_path.glob("rank-0/*.state"):
        state.write_bytes(state.read_bytes()[:-1])
    assert "is damaged" in rankfold.error(*job, "-k", 3)


@pytest.mark.parametrize("kind", ["svd", "nmf"])
def test_a_warm_start_follows_a_corpus_that_has_grown(rankfold, data_dir, tmp_path, kind):
    corpus = data_dir / "newsgroups4.jsonl"
    lines = corpus.read_text().splitlines(keepends=True)
    (tmp_path / "early.jsonl").write_text("".join(line for i, line in enumerate(lines) if i % 50))
    rankfold.json(kind, tmp_path / "early.jsonl", "-k", 4, "-o", tmp_path / "early.npz")
    cold = rankfold.json(kind, corpus, "-k", 4, "-o", tmp_path / "cold.npz")
    warm = rankfold.json(
        kind, corpus, "-k", 4, "-o", tmp_path / "warm.npz", "--warm-start", tmp_path / "early.npz"
    )
    expect_same_model(tmp_path / "warm.npz", tmp_path / "cold.npz")
    assert kind == "svd" or warm["iterations"] < cold["iterations"]
    more = rankfold.json(kind, corpus, "-k", 6, "--warm-start", tmp_path / "early.npz")
    assert more["converged"] and more["energy"] > cold["energy"]


@pytest.mark.parametrize("options", ["--loss kl", "--solver mu", "--solver hals"])
def test_topics_that_a_warm_start_adds_are_distinct_and_useful(rankfold, data_dir, tmp_path, options):
    job = ("nmf", data_dir / "newsgroups4.jsonl", *options.split())
    few = rankfold.json(*job, "-k", 3, "-o", tmp_path / "few.npz")
    cold = rankfold.json(*job, "-k", 7)
    warm = rankfold.json(*job, "-k", 7, "--warm-start", tmp_path / "few.npz")
    assert len({frozenset(topic["terms"]) for topic in warm["topics"]}) == 7
    assert few["loss"] - warm["loss"] > 0.7 * (few["loss"] - cold["loss"])
