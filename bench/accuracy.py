#!/usr/bin/env python3
"""Prints the worst relative error of a singular value, for each solver's defaults, on awkward matrices."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from corpora import native, read_texts, tfidf
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, diags_array, eye_array
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer


def patterned() -> NDArray[np.float64]:
    i, j = np.mgrid[:40, :30]
    return np.where((i + 2 * j) % 3 == 0, (i * i + 3 * j * j + i * j + i) % 11, 0).astype(np.float64)


def cases(corpus: Path) -> Iterator[tuple[str, Any, int]]:
    yield f"{corpus.stem}, TF-IDF", tfidf(read_texts(corpus)), 100
    yield "A diagonal that falls like i^-0.1", diags_array(np.arange(1, 1001) ** -0.1), 10
    yield "Forty 10s, then 960 values from 9 to 1", diags_array(np.r_[[10] * 40, np.linspace(9, 1, 960)]), 20
    loners = block_diag([TfidfTransformer().fit_transform(patterned()), eye_array(1000)])
    yield "1,000 documents that share no term", loners, 20
    huge = patterned()
    huge[0, 0] = 1e8
    yield "One entry of 1e8", block_diag([huge, eye_array(1000)]), 3
    for scale in (1e30, 1e-30):
        yield f"A diagonal times {scale:.0e}", diags_array(scale * np.arange(1, 1001) ** -0.5), 3


def error_of(solve: Callable[[csr_array, int], Any], x: csr_array, truth: NDArray[Any]) -> str:
    try:
        with np.errstate(all="ignore"):
            values = np.sort(solve(x, len(truth)))[::-1]
    except Exception:  # A peer's failure is a result too.
        return "fails"
    return f"{np.max(np.abs(values / truth - 1)):.0e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with a text field, small enough to densify")
    arguments = parser.parse_args()
    solvers: dict[str, Callable[[csr_array, int], Any]] = {
        "rankfold": lambda x, k: native("svd", x, "cpu", k=k)["singular_values"],
        "scikit-learn": lambda x, k: TruncatedSVD(k, random_state=0).fit(x).singular_values_,
        "SciPy ARPACK": lambda x, k: svds(x, k, rng=0)[1],
    }
    print("| Matrix | k | " + " | ".join(solvers) + " |\n" + "|---" * (2 + len(solvers)) + "|")
    for name, matrix, k in cases(arguments.corpus):
        x = csr_array(matrix).astype(np.float32)
        truth = np.linalg.svd(x.toarray().astype(np.float64), compute_uv=False)[:k]
        print(
            f"| {name} | {k} | " + " | ".join(error_of(solve, x, truth) for solve in solvers.values()) + " |"
        )


if __name__ == "__main__":
    main()
