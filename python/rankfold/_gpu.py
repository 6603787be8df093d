"""CuPy's and PyTorch's data on a GPU, and results for them. Neither is imported here first."""

from __future__ import annotations

import sys
from ctypes import byref, sizeof
from typing import Any

import numpy as np

from rankfold import _structs as c
from rankfold._native import Handle, check, context, function


def _library(x: Any) -> str:
    packages = {kind.__module__.partition(".")[0] for kind in type(x).__mro__}
    if packages & {"cupy", "cupyx"}:
        return "cupy"
    return "torch" if "torch" in packages and x.is_cuda else ""


def is_on_gpu(x: Any) -> bool:
    return bool(_library(x))


def dtype_of(x: Any) -> np.dtype[Any]:
    """What results are given in."""
    return np.dtype(np.float32 if str(x.dtype).endswith("float32") else np.float64)


def _cupy_arrays(x: Any) -> tuple[int, list[Any], int]:
    cupy = sys.modules["cupy"]
    if hasattr(x, "tocsr"):
        x = x if x.format in ("csr", "csc") else x.tocsr()
        layout, arrays = (c.CSR if x.format == "csr" else c.CSC), [x.data[: x.nnz], x.indptr, x.indices]
    elif x.flags.f_contiguous:
        layout, arrays = c.COLUMN_MAJOR, [x.T]
    else:
        layout, arrays = c.ROW_MAJOR, [x]
    with arrays[0].device:
        arrays[0] = arrays[0].astype(dtype_of(x), copy=False)
        return layout, [cupy.ascontiguousarray(array) for array in arrays], cupy.cuda.get_current_stream().ptr


def _torch_arrays(x: Any) -> tuple[int, list[Any], int]:
    torch, x = sys.modules["torch"], x.detach()
    if x.layout == torch.strided:
        layout, arrays = c.ROW_MAJOR, [x]
    elif x.layout == torch.sparse_csc:
        layout, arrays = c.CSC, [x.values(), x.ccol_indices(), x.row_indices()]
    else:
        x = x.to_sparse_csr()
        layout, arrays = c.CSR, [x.values(), x.crow_indices(), x.col_indices()]
    arrays[0] = arrays[0].to(getattr(torch, dtype_of(x).name))
    return layout, [array.contiguous() for array in arrays], torch.cuda.current_stream(x.device).cuda_stream


def to_matrix(x: Any) -> Handle:
    if len(x.shape) != 2 or "complex" in str(x.dtype):
        raise ValueError(f"Expected a 2D array of real numbers, got {x.dtype} of shape {tuple(x.shape)}.")
    layout, arrays, stream = (_cupy_arrays if _library(x) == "cupy" else _torch_arrays)(x)
    faces = [array.__cuda_array_interface__ for array in arrays]
    parts = [
        c.Part(face["data"][0], int(np.prod(face["shape"])), np.dtype(face["typestr"])) for face in faces
    ]
    given = c.Arrays.of(layout, tuple(x.shape), *parts)
    given.on_gpu, given.stream = 1, stream
    return context().create("matrix", "matrix_from_arrays", byref(given), borrowed=arrays)


class _Result:
    def __init__(self, owner: Handle, array: c.GpuArray) -> None:
        self.owner = owner
        dtype = np.dtype(c.DTYPES[array.precision])
        self.__cuda_array_interface__ = {
            "data": (array.values, False),
            "shape": (array.rows, array.cols),
            "strides": (array.stride * dtype.itemsize, dtype.itemsize),
            "typestr": dtype.str,
            "version": 2,
        }


def send(host: Any, like: Any) -> Any:
    """An array of the library, device and precision of `like`."""
    dtype = dtype_of(like)
    if _library(like) == "torch":
        torch = sys.modules["torch"]
        return torch.as_tensor(host, device=like.device).to(getattr(torch, dtype.name))
    with (like.data if hasattr(like, "tocsr") else like).device:
        return sys.modules["cupy"].asarray(host).astype(dtype, copy=False)


def result(handle: Handle, factor: int | None, host: Any, like: Any) -> Any:
    """A model's factor, or a transform's weights, without a copy unless another device did the work."""
    array = c.GpuArray(sizeof(c.GpuArray))
    if factor is None:
        check(function("weights_get_gpu_array")(handle, byref(array)))
    else:
        check(function("model_get_gpu_array")(handle, factor, byref(array)))
    return send(_Result(handle, array) if array.values else host, like)
