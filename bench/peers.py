"""The solvers that rankfold is timed beside. Each goes from a host matrix to host factors."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from scipy.sparse.linalg import svds
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer


@dataclass
class SvdPeer:
    name: str
    # Takes the matrix, k and a setting, and returns the singular values.
    solve: Callable[[csr_array, int, float], NDArray[Any]]
    # Fastest first. The first that is accurate enough is the one timed.
    settings: Sequence[float]
    setting_name: str = "tol"


def _arpack(x: csr_array, k: int, tolerance: float) -> NDArray[Any]:
    return np.asarray(svds(x, k, tol=tolerance, solver="arpack", rng=0)[1])


def _propack(x: csr_array, k: int, tolerance: float) -> NDArray[Any]:
    return np.asarray(svds(x, k, tol=tolerance, solver="propack", maxiter=20 * k, rng=0)[1])


def _cupy(x: csr_array, k: int, tolerance: float) -> NDArray[Any]:
    import cupyx.scipy.sparse
    import cupyx.scipy.sparse.linalg

    on_device = cupyx.scipy.sparse.csr_matrix(csr_matrix(x))
    _, values, _ = (factor.get() for factor in cupyx.scipy.sparse.linalg.svds(on_device, k, tol=tolerance))
    return np.asarray(values)


def _torch(x: csr_array, k: int, passes: float) -> NDArray[Any]:
    import torch

    arrays = (torch.from_numpy(array).cuda() for array in (x.indptr, x.indices, x.data))
    on_device = torch.sparse_csr_tensor(*arrays, size=x.shape).to_sparse_coo()
    _, values, _ = (factor.cpu() for factor in torch.svd_lowrank(on_device, q=2 * k, niter=int(passes)))
    return np.asarray(values[:k])


def svd_peers(on_gpu: bool) -> list[SvdPeer]:
    tolerances = (0.3, 0.1, 0.03, 0.01, 1e-3, 0)
    if not on_gpu:
        return [SvdPeer("SciPy ARPACK", _arpack, tolerances), SvdPeer("SciPy PROPACK", _propack, tolerances)]
    candidates = {
        "cupy": SvdPeer("CuPy svds", _cupy, (10, 1, *tolerances)),
        "torch": SvdPeer("torch.svd_lowrank", _torch, (4, 8, 12, 16, 24, 32, 64), "niter"),
    }
    return [peer for module, peer in candidates.items() if importlib.util.find_spec(module)]


def scikit_learn_nmf(x: csr_array, k: int, **options: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """W and the transpose of H, with the default settings but for the options."""
    model = NMF(k, random_state=0, **options)
    return model.fit_transform(x), model.components_.T


def scikit_learn_tfidf(texts: Sequence[str]) -> csr_array:
    return csr_array(TfidfVectorizer(stop_words="english").fit_transform(texts))
