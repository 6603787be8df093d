#!/usr/bin/env python3
"""Times rankfold's defaults beside its peers in one run, and recomputes everyone's accuracy in float64."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gpu_peers
import numpy as np
import peers
import results
from corpora import native, read_texts, tfidf, tfidf_of
from numpy.typing import NDArray
from rankfold import _data
from rankfold._native import context
from results import Row
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from timing import repeat, run_once

# The relative error that every singular value of a peer must reach.
SVD_ACCURACY = 1e-4
# The part of our explained share that an NMF peer with settings must reach.
SAME_FIT = 0.995


def name_of(corpus: str) -> str:
    return Path(corpus).name.removeprefix("docword.").partition(".")[0]


def value_error(values: NDArray[Any], truth: NDArray[Any]) -> float:
    return float(np.max(np.abs(np.sort(values)[::-1] / truth - 1)))


def explained_share(x: csr_array, documents: NDArray[Any], terms: NDArray[Any]) -> float:
    x, w, h = x.astype(np.float64), documents.astype(np.float64), terms.astype(np.float64)
    return float((2 * np.sum((x @ h) * w) - np.sum((w.T @ w) * (h.T @ h))) / np.sum(x.data**2))


def true_singular_values(device: str, x: csr_array, k: int) -> NDArray[Any]:
    if x.nnz > 10**7:
        # ARPACK would take many minutes. The residuals certify these instead.
        return np.asarray(native("svd", x, device, k=k, tolerance=1e-6)["singular_values"])
    return np.sort(svds(x.astype(np.float64), k, tol=1e-3, rng=0, return_singular_vectors=False))[::-1]


class Contest:
    """One problem. `score` gives a result's accuracy, and `suffices` says whether that will do."""

    def __init__(
        self, task: str, corpus: str, k: int, score: Callable[[Any], float], suffices: Callable[[float], bool]
    ) -> None:
        self.task, self.problem, self.x, self.k = task, f"{name_of(corpus)}, k = {k}", tfidf_of(corpus), k
        self.score, self.suffices = score, suffices
        self.fastest_peer = np.inf

    def enter(self, peer: peers.Peer) -> Iterator[Row]:
        """Tries its settings in turn, until one is accurate enough or slower than a peer that is."""
        for setting in peer.settings:
            row = Row(
                self.task, self.problem, peer.name, f"{peer.setting_name} {setting:g}" if setting else ""
            )
            try:
                run = peer.once(self.x, self.k, setting)
                row.accuracy = self.score(run.result)
            except Exception as failure:  # A peer's failure is a result too.
                row.failure = repr(failure)[:80]
                yield row
                continue
            row.counts = len(peer.settings) == 1 or self.suffices(row.accuracy)
            if row.counts:
                run = peer.best(self.x, self.k, setting, run)
            if row.counts and peer.name != "rankfold":
                self.fastest_peer = min(self.fastest_peer, run.seconds)
            row.seconds, row.peak_bytes = run.seconds, run.peak_bytes
            yield row
            if row.counts or run.seconds > 1.5 * self.fastest_peer:
                return


def compare_svd(device: str, corpus: str, k: int, others: list[peers.Peer]) -> Iterator[Row]:
    truth = true_singular_values(device, tfidf_of(corpus), k)
    contest = Contest(
        "SVD", corpus, k, lambda values: value_error(values, truth), lambda error: error <= SVD_ACCURACY
    )
    ours = peers.Peer(
        "rankfold", lambda x, k, _: native("svd", x, device, k=k)["singular_values"], "rankfold"
    )
    for peer in [ours, *others]:
        yield from contest.enter(peer)


def compare_nmf(device: str, corpus: str, k: int, others: list[peers.Peer]) -> Iterator[Row]:
    def solve(x: csr_array, k: int, _: float) -> peers.Factors:
        fit = native("nmf", x, device, k=k)
        return fit["document_topics"], fit["term_topics"]

    contest = Contest(
        "NMF",
        corpus,
        k,
        lambda factors: explained_share(tfidf_of(corpus), *factors),
        lambda share: share >= SAME_FIT * ours.accuracy,
    )
    (ours,) = contest.enter(peers.Peer("rankfold", solve, "rankfold"))
    yield ours
    for peer in others:
        yield from contest.enter(peer)


def compare_vectorizers(corpus: str) -> Iterator[Row]:
    texts = read_texts(Path(corpus))
    expected = None
    solvers: dict[str, Callable[[], Any]] = {
        "scikit-learn": lambda: peers.scikit_learn_tfidf(texts),
        "rankfold": lambda: _data.from_matrix(
            context().create("matrix", "vectorize", _data.corpus_of_texts(texts), None)
        ),
        "rankfold.TfidfVectorizer": lambda: tfidf(texts),
    }
    for name, work in solvers.items():
        run = repeat(work, run_once(work))
        expected = run.result if expected is None else expected
        # Our tokens differ on purpose where text has combining marks, soft hyphens or unspaced scripts.
        difference = abs(run.result - expected).max() if run.result.shape == expected.shape else np.nan
        yield Row("TF-IDF", name_of(corpus), name, "", run.seconds, run.peak_bytes, float(difference), True)


def problems(given: list[str]) -> list[tuple[str, int]]:
    return [
        (corpus, int(k))
        for corpus, _, ranks in (entry.rpartition(":") for entry in given)
        for k in ranks.split(",")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="A CORPUS is an input of rankfold's, a dictd .index, or a shape such as nytimes.",
    )
    parser.add_argument("--svd", nargs="+", default=[], metavar="CORPUS:K,K")
    parser.add_argument("--nmf", nargs="+", default=[], metavar="CORPUS:K,K")
    parser.add_argument(
        "--tfidf", nargs="+", default=[], metavar="TEXTS", help="JSON Lines, or a dictd .index"
    )
    parser.add_argument("--device", default="cpu", help="with cuda, the peers are the GPU ones")
    parser.add_argument("--without", nargs="+", default=[], metavar="PEER")
    parser.add_argument("--plot", type=Path, help="draw time against accuracy in this file")
    parser.add_argument("--json", action="store_true", help="print every run, and not the tables")
    arguments = parser.parse_args()

    def installed(candidates: list[peers.Peer]) -> list[peers.Peer]:
        return [peer for peer in candidates if peer.name not in arguments.without and peer.is_installed()]

    device = arguments.device
    field = gpu_peers if device.startswith("cuda") else peers
    comparisons = [
        *(
            compare_svd(device, corpus, k, installed(field.SVD_PEERS))
            for corpus, k in problems(arguments.svd)
        ),
        *(
            compare_nmf(device, corpus, k, installed(field.NMF_PEERS))
            for corpus, k in problems(arguments.nmf)
        ),
        *map(compare_vectorizers, arguments.tfidf),
    ]
    rows = []
    for row in (row for comparison in comparisons for row in comparison):
        print(json.dumps(asdict(row)), file=sys.stderr, flush=True)
        rows.append(row)
    print(json.dumps({"rows": [asdict(row) for row in rows]}) if arguments.json else results.tables(rows))
    if arguments.plot:
        results.plot(rows, arguments.plot)


if __name__ == "__main__":
    main()
