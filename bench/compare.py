#!/usr/bin/env python3
"""Times rankfold's defaults beside its peers in one run, and recomputes everyone's accuracy."""

from __future__ import annotations

import argparse
import gzip
import json
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import peers
import rankfold
import sklearn.decomposition
from numpy.typing import NDArray
from rankfold import _data, _model, _structs
from rankfold._native import context
from scipy.linalg import svd, svdvals
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

# The relative error that every singular value of a peer must reach.
SVD_ACCURACY = 1e-4
TASKS = ["tfidf", "svd", "nmf", "kl", "spectrum", "dense", "estimators"]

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


def native(name: str, x: Any, device: str, **settings: object) -> _model.Fit:
    """One call of the C interface, from the caller's arrays, without an estimator around it."""
    return _model.describe(_model.solve(name, _data.to_matrix(x), device, **settings))


def tfidf(texts: list[str]) -> csr_array:
    return csr_array(rankfold.TfidfVectorizer(stop_words="english").fit_transform(texts))


def counts(texts: list[str]) -> csr_array:
    return csr_array(rankfold.CountVectorizer(stop_words="english", dtype=np.float64).fit_transform(texts))


def compare_vectorizers(texts: list[str]) -> Iterator[Row]:
    def through_c() -> csr_array:
        corpus = _data.corpus_of_texts(texts)
        return _data.from_matrix(context().create("matrix", "vectorize", corpus, None))

    seconds, ours = best_time(through_c)
    peer_seconds, theirs = best_time(lambda: peers.scikit_learn_tfidf(texts))
    difference = f"differs by {abs(ours - theirs).max():.0e}" if ours.shape == theirs.shape else "other terms"
    yield Row("TF-IDF", "rankfold", seconds, difference)
    yield Row("TF-IDF", "scikit-learn", peer_seconds, "")
    yield Row("TfidfVectorizer", "rankfold", best_time(lambda: tfidf(texts))[0], "")
    yield Row("TfidfVectorizer", "scikit-learn", peer_seconds, "")


def true_singular_values(device: str, x: csr_array, k: int) -> NDArray[Any]:
    if device.startswith("cuda"):
        # ARPACK would take minutes at a GPU's sizes. The residuals certify these instead.
        return np.asarray(native("svd", x, device, k=k, tolerance=1e-7)["singular_values"])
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


def compare_svd(device: str, x: csr_array, k: int) -> Iterator[Row]:
    task = f"SVD, k = {k}"
    truth = true_singular_values(device, x, k)
    seconds, factors = best_time(lambda: native("svd", x, device, k=k))
    yield Row(task, "rankfold", seconds, f"error {value_error(factors['singular_values'], truth):.0e}")
    for peer in peers.svd_peers(device.startswith("cuda")):
        yield time_svd_peer(peer, x, truth, task)


def explained_share(x: csr_array, documents: NDArray[Any], terms: NDArray[Any]) -> float:
    x, w, h = x.astype(np.float64), documents.astype(np.float64), terms.astype(np.float64)
    return float((2 * np.sum((x @ h) * w) - np.sum((w.T @ w) * (h.T @ h))) / np.sum(x.data**2))


def compare_nmf(device: str, x: csr_array, k: int) -> Iterator[Row]:
    task = f"NMF, k = {k}"
    seconds, factors = best_time(lambda: native("nmf", x, device, k=k))
    share = explained_share(x, factors["document_topics"], factors["term_topics"])
    yield Row(task, "rankfold", seconds, f"explains {share:.5f}")
    if not device.startswith("cuda"):
        seconds, (documents, terms) = best_time(lambda: peers.scikit_learn_nmf(x, k))
        yield Row(task, "scikit-learn", seconds, f"explains {explained_share(x, documents, terms):.5f}")


def divergence(x: csr_array, documents: NDArray[Any], terms: NDArray[Any]) -> str:
    entries, w, h = x.astype(np.float64).tocoo(), documents.astype(np.float64), terms.astype(np.float64)
    fitted = np.einsum("ij,ij->i", w[entries.row], h[entries.col])
    # scikit-learn's own floor: it can leave a stored entry with no fitted value at all.
    ratios = entries.data / np.maximum(fitted, np.finfo(np.float32).eps)
    return f"divergence {np.sum(entries.data * (np.log(ratios) - 1)) + w.sum(axis=0) @ h.sum(axis=0):,.0f}"


def compare_kl(device: str, texts: list[str], k: int) -> Iterator[Row]:
    task = f"KL NMF of counts, k = {k}"
    x = counts(texts).astype(np.float32)
    seconds, factors = best_time(lambda: native("nmf", x, device, k=k, loss=_structs.KL))
    yield Row(task, "rankfold", seconds, divergence(x, factors["document_topics"], factors["term_topics"]))
    seconds, theirs = best_time(
        lambda: peers.scikit_learn_nmf(x, k, solver="mu", beta_loss="kullback-leibler")
    )
    yield Row(task, "scikit-learn", seconds, divergence(x, *theirs))


def compare_spectrum(device: str, texts: list[str]) -> Iterator[Row]:
    x = counts(texts)
    # LAPACK is quicker on a tall matrix than on a wide one.
    dense = x.toarray() if x.shape[0] > x.shape[1] else x.toarray().T
    peer_seconds, truth = best_time(lambda: svdvals(dense))
    truth = truth[truth > 1e-10 * truth[0]]

    def accuracy(values: NDArray[Any] | None) -> str:
        nonzero = np.asarray(values)[np.nonzero(np.asarray(values))]
        return f"rank {len(nonzero)}, error {value_error(nonzero, truth):.0e}"

    seconds, factors = best_time(lambda: native("svd", x, device, k=10, with_spectrum=1))
    yield Row("Every value of counts", "rankfold", seconds, accuracy(factors["spectrum"]))
    yield Row("Every value of counts", "LAPACK, dense", peer_seconds, f"rank {len(truth)}")
    seconds, factors = best_time(lambda: native("svd", x, device, k=min(x.shape)))
    yield Row("Every triplet of counts", "rankfold", seconds, accuracy(factors["singular_values"]))
    yield Row(
        "Every triplet of counts", "LAPACK, dense", best_time(lambda: svd(dense, full_matrices=False))[0], ""
    )


def compare_dense(device: str, rows: int = 8000, cols: int = 10000, k: int = 50) -> Iterator[Row]:
    """A matrix of rank 1000 whose singular values fall like 1 / sqrt(i)."""
    task = f"SVD of dense {rows:,} x {cols:,}, k = {k}"
    random = np.random.default_rng(0)
    truth = np.arange(1, 1001) ** -0.5
    left, right = (np.linalg.qr(random.normal(size=(size, len(truth))))[0] for size in (rows, cols))
    x = ((left * truth) @ right.T).astype(np.float32)
    seconds, factors = best_time(lambda: native("svd", x, device, k=k))
    yield Row(task, "rankfold", seconds, f"error {value_error(factors['singular_values'], truth[:k]):.0e}")
    for label, options in {
        "defaults": {},
        "n_iter 5, 50 oversamples": {"n_iter": 5, "n_oversamples": 50},
    }.items():
        seconds, (_, values, _) = best_time(partial(randomized_svd, x, k, random_state=0, **options))
        yield Row(task, f"randomized_svd, {label}", seconds, f"error {value_error(values, truth[:k]):.0e}")


def compare_estimators(x: csr_array, k: int) -> Iterator[Row]:
    """What the Python layer adds to a fit, and a problem so small that little else is left."""
    small = np.random.default_rng(0).random((100, 100))
    for name, call in {"TruncatedSVD": "svd", "NMF": "nmf"}.items():
        ours, theirs = (getattr(module, name) for module in (rankfold, sklearn.decomposition))
        task = f"{name}, k = {k}"
        yield Row(task, "rankfold", best_time(partial(ours(k, random_state=0).fit, x))[0], "")
        yield Row(
            task,
            "its C call alone",
            best_time(partial(native, call, x, "cpu", k=k))[0],
            "",
        )
        task = f"{name}, 100 x 100, k = 10"
        for solver, kind in {"rankfold": ours, "scikit-learn": theirs}.items():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield Row(task, solver, best_time(partial(kind(10, random_state=0).fit, small))[0], "")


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
        ratio = f"{row.seconds / base:.3g}x" if row.seconds and base and row.solver != "rankfold" else ""
        seconds = f"{row.seconds:.3g}" if row.seconds else ""
        print(f"| {row.task} | {row.solver} | {seconds} | {ratio} | {row.accuracy} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with a text field, plain or gzipped")
    parser.add_argument("-k", type=int, default=20)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS[:3])
    parser.add_argument("--device", default="cpu", help="with cuda, the peers are the GPU ones")
    parser.add_argument("--documents", type=int, help="factorize this many mixtures of the documents instead")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()

    device = arguments.device
    texts = read_texts(arguments.corpus)
    x = tfidf(texts).astype(np.float32)
    if arguments.documents:
        x = mixed_documents(x, arguments.documents)
    comparisons = {
        "tfidf": compare_vectorizers(texts),
        "svd": compare_svd(device, x, arguments.k),
        "nmf": compare_nmf(device, x, arguments.k),
        "kl": compare_kl(device, texts, arguments.k),
        "spectrum": compare_spectrum(device, texts),
        "dense": compare_dense(device),
        "estimators": compare_estimators(x, arguments.k),
    }
    rows = [row for task in arguments.tasks for row in comparisons[task]]
    if arguments.json:
        print(json.dumps({"shape": x.shape, "nonzeros": x.nnz, "rows": [asdict(row) for row in rows]}))
    else:
        print(f"{x.shape[0]:,} x {x.shape[1]:,} with {x.nnz:,} nonzeros, on {arguments.device}\n")
        print_table(rows)


if __name__ == "__main__":
    main()
