"""Calls into librankfold: handles, errors, warnings and Ctrl-C. ctypes releases the GIL for each call."""

from __future__ import annotations

import ctypes
import re
import threading
import warnings
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p, sizeof
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rankfold._structs import ContextOptions

_library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "librankfold.so.0"))
_library.rankfold_last_error.restype = _library.rankfold_version.restype = c_char_p
_library.rankfold_matrix_terms.restype = _library.rankfold_model_terms.restype = c_void_p
_ERRORS = {1: ValueError, 2: ValueError, 3: OSError, 4: MemoryError}

# The library's messages name options as the command line does.
_PARAMETERS = {
    "--alpha-h": "alpha_H",
    "--alpha-w": "alpha_W",
    "--device cpu": "device='cpu'",
    "--device": "device",
    "--l1-ratio": "l1_ratio",
    "--max-df": "max_df",
    "--max-iter": "max_iter",
    "--memory": "memory",
    "--min-df": "min_df",
    "--oversamples": "n_oversamples",
    "--power-iterations": "n_iter",
    "--scratch": "scratch",
    "--tol": "tol",
    "--top": "count",
    "--warm-start": "warm_start",
    "--weighted": "weighted=True",
}
_OPTION = re.compile(rf"(?<![\w/-])({'|'.join(_PARAMETERS)})(?![\w-])")

Struct = TypeVar("Struct", bound=ctypes.Structure)


def function(name: str) -> Any:
    return getattr(_library, f"rankfold_{name}")


def version() -> str:
    return str(function("version")().decode())


def _in_python_terms(message: bytes) -> str:
    return _OPTION.sub(lambda found: _PARAMETERS[found[0]], message.decode(errors="replace"))


def check(status: int) -> None:
    if status != 0:
        raise _ERRORS.get(status, RuntimeError)(_in_python_terms(function("last_error")()))


def options(init: str, kind: type[Struct], **values: object) -> Struct:
    """The library's defaults, and these values."""
    struct = kind()
    function(f"{init}_init")(byref(struct), c_size_t(sizeof(kind)))
    for name, value in values.items():
        setattr(struct, name, value)
    return struct


class _Memory:
    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {"data": (address, False), "shape": shape, "typestr": dtype, "version": 3}


class Handle(c_void_p):
    """Owns a handle of this kind, and keeps alive whatever the library borrowed for it."""

    def __init__(self, kind: str, borrowed: object = None) -> None:
        super().__init__()
        self.kind = kind
        self.borrowed = borrowed
        self._free = function(f"{kind}_free")

    def __del__(self) -> None:
        self._free(self)

    def array(self, address: int, shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
        """The library's memory, without a copy."""
        return np.asarray(_Memory(self, address, shape, dtype))

    def term_bytes(self) -> bytes:
        size = c_size_t()
        address = function(f"{self.kind}_terms")(self, byref(size))
        return ctypes.string_at(address, size.value)


class Context:
    def __init__(self, device: str, **settings: object) -> None:
        self._warnings: list[bytes] = []
        self._interruptions: list[BaseException] = []
        watcher = self._watch(self._interruptions)
        next(watcher)
        self._callbacks = (
            ctypes.CFUNCTYPE(c_int)(watcher.__next__),
            ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(lambda _, text, out=self._warnings: out.append(text)),
        )
        on_progress, on_warning = (ctypes.cast(callback, c_void_p) for callback in self._callbacks)
        given = options(
            "context_options",
            ContextOptions,
            device=device.encode(),
            on_progress=on_progress,
            on_warning=on_warning,
            **settings,
        )
        self._handle = Handle("context")
        check(function("context_create")(byref(given), byref(self._handle)))

    @staticmethod
    def _watch(interruptions: list[BaseException]) -> Iterator[int]:
        """The progress callback. A generator resumes inside its `try`, and so catches what a signal handler
        raises. A function would get that before its first line, where ctypes would swallow it."""
        while True:
            try:
                while True:
                    yield len(interruptions)
            except GeneratorExit:
                return
            except BaseException as interruption:
                interruptions.append(interruption)

    def call(self, name: str, *arguments: object) -> None:
        status = function(name)(self._handle, *arguments)
        messages, interruptions = self._warnings[:], self._interruptions[:]
        self._warnings.clear()
        self._interruptions.clear()
        if interruptions:
            raise interruptions[0]
        check(status)
        for message in messages:
            warnings.warn(_in_python_terms(message), stacklevel=4)

    def create(self, kind: str, name: str, *arguments: object, borrowed: object = None) -> Handle:
        handle = Handle(kind, borrowed)
        self.call(name, *arguments, byref(handle))
        return handle


_per_thread = threading.local()


def context(device: str = "cpu") -> Context:
    """This thread's own. They are kept, because one for a GPU is slow to make."""
    contexts: dict[str, Context] = vars(_per_thread)
    if device not in contexts:
        contexts[device] = Context(device)
    return contexts[device]
