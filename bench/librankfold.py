"""Just enough of the C interface for the benchmarks, through ctypes."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint64, c_void_p, sizeof
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

FLOAT32, FLOAT64 = 1, 2
TFIDF, COUNT = 0, 1
CSR, ROW_MAJOR = 0, 2
KL = 1

Matrix = csr_array | NDArray[Any]


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [("size", c_size_t)] + [(name, kind) for kind, names in groups for name in names.split()]


class _ContextOptions(ctypes.Structure):
    _fields_ = _fields((c_char_p, "device"), (c_int32, "threads"), (c_void_p, "on_progress on_warning user"))


class _TextOptions(ctypes.Structure):
    _fields_ = _fields((c_int32, "weighting"), (c_char_p, "stop_words"))


class _Arrays(ctypes.Structure):
    _fields_ = _fields(
        (c_int32, "layout"),
        (c_int64, "rows cols nonzeros"),
        (c_void_p, "offsets indices values"),
        (c_int32, "offset_bits index_bits precision"),
    )


class _SvdOptions(ctypes.Structure):
    _fields_ = _fields(
        (c_int64, "k"),
        (c_int32, "solver precision"),
        (c_double, "tolerance"),
        (c_uint64, "seed"),
        (c_int64, "max_iterations block_width oversamples power_iterations"),
        (c_int32, "keep_left_vectors center with_spectrum"),
        (c_double, "energy"),
    )


class _NmfOptions(ctypes.Structure):
    _fields_ = _fields(
        (c_int64, "k"),
        (c_int32, "precision"),
        (c_double, "tolerance"),
        (c_uint64, "seed"),
        (c_int64, "max_iterations"),
        (c_int32, "solver loss start"),
        (c_void_p, "start_h"),
    )


class _ModelInfo(ctypes.Structure):
    _fields_ = _fields(
        (c_int32, "kind precision"),
        (c_int64, "documents terms k"),
        (c_void_p, "term_topics document_topics left_vectors singular_values residuals"),
        (c_double, "error energy"),
        (c_int64, "dead_topics"),
        (c_char_p, "device solver"),
        (c_int64, "iterations"),
        (c_int32, "converged"),
        (c_void_p, "mean spectrum"),
    )


Options = TypeVar("Options", bound=ctypes.Structure)


class _Owned:
    """Library memory as a NumPy array sees it. It keeps the handle alive, so nothing is copied."""

    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {"data": (address, False), "shape": shape, "typestr": dtype, "version": 3}


class _Handle(c_void_p):
    release: Any = None

    def __del__(self) -> None:
        self.release(self)

    def array(self, address: int, shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
        return np.asarray(_Owned(self, address, shape, dtype))


@dataclass
class Factors:
    document_topics: NDArray[Any]
    term_topics: NDArray[Any]
    singular_values: NDArray[np.float64] | None
    spectrum: NDArray[np.float64] | None
    iterations: int


class Rankfold:
    def __init__(self, library: Path, device: str) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.rankfold_last_error.restype = c_char_p
        options = self._options("context", _ContextOptions, device=device.encode())
        self._context = self._create("context_create", "context", byref(options))

    def vectorize(self, texts: Sequence[str], weighting: int = TFIDF) -> csr_array:
        encoded = [text.encode() for text in texts]
        pointers = (c_char_p * len(encoded))(*encoded)
        lengths = np.fromiter(map(len, encoded), np.uintp, len(encoded))
        count = c_int64(len(encoded))
        corpus = self._create("corpus_from_texts", "corpus", self._context, pointers, lengths.ctypes, count)
        options = self._options("text", _TextOptions, weighting=weighting)
        matrix = self._create("vectorize", "matrix", self._context, corpus, byref(options))
        csr = _Arrays(sizeof(_Arrays))
        self._call("matrix_get_arrays", matrix, byref(csr))
        values = matrix.array(csr.values, (csr.nonzeros,), "<f8")
        columns = matrix.array(csr.indices, (csr.nonzeros,), "<i4")
        offsets = matrix.array(csr.offsets, (csr.rows + 1,), "<i8")
        if csr.nonzeros < 2**31:
            offsets = offsets.astype(np.int32)
        return csr_array((values, columns, offsets), shape=(csr.rows, csr.cols))

    def svd(self, x: Matrix, k: int, **options: float) -> Factors:
        return self._fit("svd", x, self._options("svd", _SvdOptions, k=k, **options))

    def nmf(self, x: Matrix, k: int, **options: float) -> Factors:
        return self._fit("nmf", x, self._options("nmf", _NmfOptions, k=k, **options))

    def _fit(self, name: str, x: Matrix, options: ctypes.Structure) -> Factors:
        with self._borrowed(x) as matrix:
            model = self._create(name, "model", self._context, matrix, byref(options))
        info = _ModelInfo(sizeof(_ModelInfo))
        self._call("model_get_info", model, byref(info))
        dtype = "<f4" if info.precision == FLOAT32 else "<f8"
        return Factors(
            model.array(info.document_topics, (info.documents, info.k), dtype),
            model.array(info.term_topics, (info.terms, info.k), dtype),
            model.array(info.singular_values, (info.k,), "<f8") if info.singular_values else None,
            model.array(info.spectrum, (min(x.shape),), "<f8") if info.spectrum else None,
            info.iterations,
        )

    @contextmanager
    def _borrowed(self, x: Matrix) -> Iterator[_Handle]:
        precision = {"float32": FLOAT32, "float64": FLOAT64}[x.dtype.name]
        described = _Arrays(sizeof(_Arrays), ROW_MAJOR, *x.shape, x.size, precision=precision)
        values = np.ascontiguousarray(x if isinstance(x, np.ndarray) else x.data)
        described.values = values.ctypes.data
        if not isinstance(x, np.ndarray):
            described.layout = CSR
            described.offsets, described.offset_bits = x.indptr.ctypes.data, 8 * x.indptr.itemsize
            described.indices, described.index_bits = x.indices.ctypes.data, 8 * x.indices.itemsize
        yield self._create("matrix_from_arrays", "matrix", self._context, byref(described))

    def _options(self, name: str, kind: type[Options], **values: object) -> Options:
        options = kind()
        self._library[f"rankfold_{name}_options_init"](byref(options), c_size_t(sizeof(kind)))
        for field, value in values.items():
            setattr(options, field, value)
        return options

    def _create(self, function: str, kind: str, *arguments: object) -> _Handle:
        handle = _Handle()
        handle.release = self._library[f"rankfold_{kind}_free"]
        self._call(function, *arguments, byref(handle))
        return handle

    def _call(self, function: str, *arguments: object) -> None:
        if self._library[f"rankfold_{function}"](*arguments) != 0:
            raise RuntimeError(self._library.rankfold_last_error().decode())
