"""Fits that are larger than memory, shared among processes, resumable, or begun from an earlier model."""

from __future__ import annotations

import contextlib
import ctypes
import os
import warnings
from collections.abc import Callable
from ctypes import byref
from numbers import Integral
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from rankfold import _data, _model
from rankfold import _structs as c
from rankfold._estimator import checked_matrix
from rankfold._native import Context, Handle, options

Location = str | os.PathLike[str]


def _group_of(comm: Any) -> c.Group:
    from mpi4py import MPI

    def status_of(call: Callable[..., None], *arguments: object) -> int:
        try:
            call(*arguments)
        except MPI.Exception as error:
            return int(error.Get_error_code())
        return 0

    def add(_: int, values: int, count: int, precision: int) -> int:
        kind = MPI.FLOAT if precision == c.FLOAT32 else MPI.DOUBLE
        return status_of(
            comm.Allreduce, MPI.IN_PLACE, [(ctypes.c_char * (count * kind.size)).from_address(values), kind]
        )

    def broadcast(_: int, data: int, count: int, root: int) -> int:
        return status_of(comm.Bcast, [(ctypes.c_char * count).from_address(data), MPI.BYTE], root)

    neighbours = comm.Split_type(MPI.COMM_TYPE_SHARED)
    local_rank = neighbours.rank
    neighbours.Free()
    return c.Group(
        ctypes.sizeof(c.Group), comm.rank, comm.size, local_rank, c.SUM(add), c.BROADCAST(broadcast)
    )


def _matrix_of(X: Any, context: Context) -> Handle:
    if isinstance(X, str | os.PathLike):
        return context.create("matrix", "matrix_read", os.fsencode(X), None)
    try:
        own = None if X is None or getattr(X, "shape", [1])[0] == 0 else _data.to_matrix(checked_matrix(X))
    except Exception:
        # A call that is sure to fail, so that the other processes do not wait for this one.
        with contextlib.suppress(ValueError):
            context.create("matrix", "matrix_from_arrays", None)
        raise
    return context.create("matrix", "matrix_join", own, borrowed=own)


def factorize(
    kind: str,
    X: Any,
    k: int,
    *,
    warm_start: _model.Model | None = None,
    checkpoint: Location | None = None,
    memory: int = 0,
    scratch: Location | None = None,
    comm: Any = None,
    tol: float | None = None,
    random_state: int = 0,
    device: str = "auto",
) -> _model.Model:
    """The "svd" or "nmf" of a matrix, a matrix file or a folder of shards, with the command line's defaults.

    With an mpi4py `comm`, each process gives its own rows or None, or all give the same path. Rank 0's model
    then has every document's weights, and the others' have none.
    """
    if kind not in ("svd", "nmf"):
        raise ValueError(f"kind must be 'svd' or 'nmf', not {kind!r}.")
    if X is None and comm is None:
        raise ValueError("X may be None only with comm.")
    if not isinstance(warm_start, _model.Model | None):
        raise TypeError("warm_start must be a Model, as rankfold.load or an estimator's to_model gives.")
    if not isinstance(memory, Integral):
        raise TypeError(f"memory is a number of bytes, not {memory!r}.")
    group = None if comm is None else _group_of(comm)
    context = Context(
        device,
        memory=memory,
        scratch=scratch and os.fsencode(scratch),
        group=group and ctypes.addressof(group),
    )
    matrix = _matrix_of(X, context)
    given = options(
        f"{kind}_options",
        c.SvdOptions if kind == "svd" else c.NmfOptions,
        k=k,
        seed=random_state,
        warm_start=warm_start and warm_start._handle,
        checkpoint=checkpoint and os.fsencode(checkpoint),
        **({} if tol is None else {"tolerance": tol}),
    )
    model = context.create("model", kind, matrix, byref(given))
    if comm is not None:
        model = context.create("model", "model_gather", model, None)
    if not _model.describe(model)["converged"]:
        warnings.warn(f"The {kind.upper()} did not converge.", ConvergenceWarning, stacklevel=2)
    return _model.Model(model, device)
