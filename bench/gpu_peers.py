"""The GPU solvers that rankfold is timed beside, upload and download included. None has run yet."""

from __future__ import annotations

from typing import Any

from peers import TOLERANCES, Factors, Peer
from scipy.sparse import csr_array, csr_matrix

PASSES = (4, 8, 12, 16, 24, 32, 64)


def _upload(x: csr_array) -> Any:
    import cupyx.scipy.sparse

    return cupyx.scipy.sparse.csr_matrix(csr_matrix(x))


def _cupy(x: csr_array, k: int, tolerance: float) -> Any:
    import cupyx.scipy.sparse.linalg

    return [factor.get() for factor in cupyx.scipy.sparse.linalg.svds(_upload(x), k, tol=tolerance)][1]


def _raft(x: csr_array, k: int, **options: object) -> Any:
    import cupy
    from pylibraft.sparse.linalg import svds

    factors = svds(_upload(x), k, seed=0, **options)
    return [cupy.asarray(factor).get() for factor in factors][1]


def _torch(x: csr_array, k: int, passes: float) -> Any:
    import torch

    arrays = (torch.from_numpy(array).cuda() for array in (x.indptr, x.indices, x.data))
    on_device = torch.sparse_csr_tensor(*arrays, size=x.shape).to_sparse_coo()
    return [factor.cpu().numpy() for factor in torch.svd_lowrank(on_device, q=2 * k, niter=int(passes))][1][
        :k
    ]


def hals(arrays: Any, x: Any, k: int, iterations: int) -> tuple[Any, Any]:
    """Textbook HALS from a random start. With CuPy for `arrays`, its products are cuSPARSE's and cuBLAS's."""
    random = arrays.random.RandomState(0)
    size = float(x.data.sum() / x.shape[0] / x.shape[1] / k) ** 0.5
    w, h = (arrays.asfortranarray(size * random.rand(length, k).astype(x.dtype)) for length in x.shape)
    sides = [(x, w, h), (x.T.tocsr(), h, w)]
    for _ in range(iterations):
        for matrix, factor, fixed in sides:
            product, gram = matrix @ fixed, fixed.T @ fixed
            for j in range(k):
                step = (product[:, j] - factor @ gram[j]) / arrays.maximum(gram[j, j], 1e-20)
                factor[:, j] = arrays.maximum(factor[:, j] + step, 1e-16)
    return w, h


def _plain_hals(x: csr_array, k: int, iterations: float) -> Factors:
    import cupy

    w, h = hals(cupy, _upload(x), k, int(iterations))
    return w.get(), h.get()


SVD_PEERS = [
    Peer("CuPy svds", _cupy, "cupy", (10, 1, *TOLERANCES)),
    Peer("torch.svd_lowrank", _torch, "torch", PASSES, "niter"),
    Peer("RAFT Lanczos", lambda x, k, tol: _raft(x, k, solver="lanczos", tol=tol), "pylibraft", TOLERANCES),
    Peer(
        "RAFT randomized",
        lambda x, k, passes: _raft(x, k, n_oversamples=k, n_power_iters=int(passes)),
        "pylibraft",
        PASSES,
        "n_power_iters",
    ),
]
NMF_PEERS = [Peer("plain HALS", _plain_hals, "cupy", (15, 20, 30, 45, 70, 100, 150, 220, 330), "iterations")]
