#!/usr/bin/env python3
"""Times rankfold's defaults beside its peers in one run, and recomputes everyone's accuracy."""

from __future__ import annotations

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import peers
from librankfold import COUNT, KL, Rankfold
from numpy.typing import NDArray
from scipy.linalg import svd, svdvals
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

# The relative error that every singular value of a peer must reach.
SVD_ACCURACY = 1e-4
TASKS = ["tfidf", "svd", "nmf", "kl", "spectrum", "dense"]

Result = TypeVar("Result")


@dataclass
class Row:
    task: str
    solver: str
    seconds: float | None
    accuracy: str


def best_time(work: Callable[[], Result]) -> tuple[float, Result]:
    """The fastest of up to ten runs, or of as many as begin within three seconds."""
    # The idle threads of the last solver's pool spin for a moment, and would slow this one.
    time.sleep(0.3)
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if len(times) == 10 or sum(times) > 3:
            return min(times), result


def compare_vectorizers(rankfold: Rankfold, texts: list[str]) -> Iterator[Row]:
    seconds, ours = best_time(lambda: rankfold.vectorize(texts))
    peer_seconds, theirs = best_time(lambda: peers.scikit_learn_tfidf(texts))
    difference = f"differs by {abs(ours - theirs).max():.0e}" if ours.shape == theirs.shape else "other terms"
    yield Row("TF-IDF", "rankfold", seconds, difference)
    yield Row("TF-IDF", "scikit-learn", peer_seconds, "")


def true_singular_values(rankfold: Rankfold, x: csr_array, k: int, on_gpu: bool) -> NDArray[Any]:
    if on_gpu:
        # ARPACK would take minutes at a GPU's sizes. The residuals certify these instead.
        return np.asarray(rankfold.svd(x, k, tolerance=1e-7).singular_values)
    return np.sort(svds(x.astype(np.float64), k, tol=1e-5, rng=0, return_singular_vectors=False))[::-1]


def time_svd_peer(peer: peers.SvdPeer, x: csr_array, truth: NDArray[Any], task: str) -> Row:
    outcome = "never accurate enough"
    for setting in peer.settings:
        solve = partial(peer.solve, x, len(truth), setting)
        try:
            if value_error(solve(), truth) <= SVD_ACCURACY:
                seconds, values = best_time(solve)
                name = f"{peer.name}, {peer.setting_name} {setting}"
                return Row(task, name, seconds, f"error {value_error(values, truth):.0e}")
        except Exception as failure:  # A peer's failure is a result too.
            outcome = f"failed: {str(failure)[:60]}"
    return Row(task, peer.name, None, outcome)


def value_error(values: NDArray[Any], truth: NDArray[Any]) -> float:
    return float(np.max(np.abs(np.sort(values)[::-1] / truth - 1)))


def compare_svd(rankfold: Rankfold, x: csr_array, k: int, on_gpu: bool) -> Iterator[Row]:
    task = f"SVD, k = {k}"
    truth = true_singular_values(rankfold, x, k, on_gpu)
    seconds, factors = best_time(lambda: rankfold.svd(x, k))
    yield Row(
        task, "rankfold", seconds, f"error {value_error(np.asarray(factors.singular_values), truth):.0e}"
    )
    for peer in peers.svd_peers(on_gpu):
        yield time_svd_peer(peer, x, truth, task)


def explained_share(x: csr_array, documents: NDArray[Any], terms: NDArray[Any]) -> float:
    x, w, h = x.astype(np.float64), documents.astype(np.float64), terms.astype(np.float64)
    return float((2 * np.sum((x @ h) * w) - np.sum((w.T @ w) * (h.T @ h))) / np.sum(x.data**2))


def compare_nmf(rankfold: Rankfold, x: csr_array, k: int, on_gpu: bool) -> Iterator[Row]:
    task = f"NMF, k = {k}"
    seconds, factors = best_time(lambda: rankfold.nmf(x, k))
    share = explained_share(x, factors.document_topics, factors.term_topics)
    yield Row(task, "rankfold", seconds, f"explains {share:.5f}")
    if not on_gpu:
        seconds, (documents, terms) = best_time(lambda: peers.scikit_learn_nmf(x, k))
        yield Row(task, "scikit-learn", seconds, f"explains {explained_share(x, documents, terms):.5f}")


def divergence(x: csr_array, documents: NDArray[Any], terms: NDArray[Any]) -> str:
    entries, w, h = x.astype(np.float64).tocoo(), documents.astype(np.float64), terms.astype(np.float64)
    fitted = np.einsum("ij,ij->i", w[entries.row], h[entries.col])
    # scikit-learn's own floor: it can leave a stored entry with no fitted value at all.
    ratios = entries.data / np.maximum(fitted, np.finfo(np.float32).eps)
    return f"divergence {np.sum(entries.data * (np.log(ratios) - 1)) + w.sum(axis=0) @ h.sum(axis=0):,.0f}"


def compare_kl(rankfold: Rankfold, texts: list[str], k: int) -> Iterator[Row]:
    task = f"KL NMF of counts, k = {k}"
    x = rankfold.vectorize(texts, COUNT).astype(np.float32)
    seconds, factors = best_time(lambda: rankfold.nmf(x, k, loss=KL))
    yield Row(task, "rankfold", seconds, divergence(x, factors.document_topics, factors.term_topics))
    seconds, theirs = best_time(
        lambda: peers.scikit_learn_nmf(x, k, solver="mu", beta_loss="kullback-leibler")
    )
    yield Row(task, "scikit-learn", seconds, divergence(x, *theirs))


def compare_spectrum(rankfold: Rankfold, texts: list[str]) -> Iterator[Row]:
    x = rankfold.vectorize(texts, COUNT)
    # LAPACK is quicker on a tall matrix than on a wide one.
    dense = x.toarray() if x.shape[0] > x.shape[1] else x.toarray().T
    peer_seconds, truth = best_time(lambda: svdvals(dense))
    truth = truth[truth > 1e-10 * truth[0]]

    def accuracy(values: NDArray[Any] | None) -> str:
        nonzero = np.asarray(values)[np.nonzero(np.asarray(values))]
        return f"rank {len(nonzero)}, error {value_error(nonzero, truth):.0e}"

    seconds, factors = best_time(lambda: rankfold.svd(x, 10, with_spectrum=1))
    yield Row("Every value of counts", "rankfold", seconds, accuracy(factors.spectrum))
    yield Row("Every value of counts", "LAPACK, dense", peer_seconds, f"rank {len(truth)}")
    seconds, factors = best_time(lambda: rankfold.svd(x, min(x.shape)))
    yield Row("Every triplet of counts", "rankfold", seconds, accuracy(factors.singular_values))
    yield Row(
        "Every triplet of counts", "LAPACK, dense", best_time(lambda: svd(dense, full_matrices=False))[0], ""
    )


def compare_dense(rankfold: Rankfold, rows: int = 8000, cols: int = 10000, k: int = 50) -> Iterator[Row]:
    """A matrix of rank 1000 whose singular values fall like 1 / sqrt(i)."""
    task = f"SVD of dense {rows:,} x {cols:,}, k = {k}"
    random = np.random.default_rng(0)
    truth = np.arange(1, 1001) ** -0.5
    left, right = (np.linalg.qr(random.normal(size=(size, len(truth))))[0] for size in (rows, cols))
    x = ((left * truth) @ right.T).astype(np.float32)
    seconds, factors = best_time(lambda: rankfold.svd(x, k))
    yield Row(
        task, "rankfold", seconds, f"error {value_error(np.asarray(factors.singular_values), truth[:k]):.0e}"
    )
    for label, options in {
        "defaults": {},
        "n_iter 5, 50 oversamples": {"n_iter": 5, "n_oversamples": 50},
    }.items():
        seconds, (_, values, _) = best_time(partial(randomized_svd, x, k, random_state=0, **options))
        yield Row(task, f"randomized_svd, {label}", seconds, f"error {value_error(values, truth[:k]):.0e}")


def read_texts(path: Path) -> list[str]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]


def mixed_documents(x: csr_array, count: int) -> csr_array:
    """Sums of three random documents: a larger matrix with the same vocabulary and topics."""
    chosen = np.random.default_rng(0).integers(x.shape[0], size=3 * count, dtype=np.int32)
    offsets = np.arange(0, 3 * count + 1, 3, dtype=np.int32)
    mixed = csr_array((np.ones(3 * count, x.dtype), chosen, offsets), shape=(count, x.shape[0])) @ x
    mixed.sum_duplicates()
    return mixed


def print_table(rows: list[Row]) -> None:
    ours = {row.task: row.seconds for row in rows if row.solver == "rankfold"}
    print("| Task | Solver | Seconds | rankfold is | Accuracy |\n|---|---|---|---|---|")
    for row in rows:
        base = ours[row.task]
        ratio = f"{row.seconds / base:.1f}x" if row.seconds and base and row.solver != "rankfold" else ""
        seconds = f"{row.seconds:.3g}" if row.seconds else ""
        print(f"| {row.task} | {row.solver} | {seconds} | {ratio} | {row.accuracy} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with a text field, plain or gzipped")
    parser.add_argument("-k", type=int, default=20)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS[:3])
    parser.add_argument("--device", default="cpu", help="with cuda, the peers are the GPU ones")
    parser.add_argument("--documents", type=int, help="factorize this many mixtures of the documents instead")
    parser.add_argument(
        "--library", type=Path, default=Path(__file__).parents[1] / "build/lib/librankfold.so"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()

    rankfold = Rankfold(arguments.library, arguments.device)
    texts = read_texts(arguments.corpus)
    x = rankfold.vectorize(texts).astype(np.float32)
    if arguments.documents:
        x = mixed_documents(x, arguments.documents)
    on_gpu = arguments.device.startswith("cuda")
    comparisons = {
        "tfidf": compare_vectorizers(rankfold, texts),
        "svd": compare_svd(rankfold, x, arguments.k, on_gpu),
        "nmf": compare_nmf(rankfold, x, arguments.k, on_gpu),
        "kl": compare_kl(rankfold, texts, arguments.k),
        "spectrum": compare_spectrum(rankfold, texts),
        "dense": compare_dense(rankfold),
    }
    rows = [row for task in arguments.tasks for row in comparisons[task]]
    if arguments.json:
        print(json.dumps({"shape": x.shape, "nonzeros": x.nnz, "rows": [asdict(row) for row in rows]}))
    else:
        print(f"{x.shape[0]:,} x {x.shape[1]:,} with {x.nnz:,} nonzeros, on {arguments.device}\n")
        print_table(rows)


if __name__ == "__main__":
    main()
