"""The number of topics."""

from __future__ import annotations

from ctypes import byref, sizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankfold import _data
from rankfold import _structs as c
from rankfold._estimator import checked_matrix, seed_from
from rankfold._explore import Page
from rankfold._native import Handle, check, context, function, options


class Choice:
    """What `choose_k` found. Each array has a value for each of `k`."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        info = c.ChoiceInfo(sizeof(c.ChoiceInfo))
        check(function("choice_get_info")(handle, byref(info)))
        self.recommended: int = info.recommended
        self.reason: str = info.reason.decode()
        self.k = np.arange(info.low, info.high + 1)

        def scores(address: int) -> NDArray[np.float64]:
            return handle.array(address, self.k.shape, "<f8").copy()

        self.held_out_error, self.coherence = scores(info.held_out_error), scores(info.coherence)
        self.stability, self.score = scores(info.stability), scores(info.score)

    def plot(self) -> Page:
        return Page(context().create("page", "choice_plot", self._handle))

    def __repr__(self) -> str:
        return f"<rankfold.Choice: {self.reason}>"

    def _repr_html_(self) -> str:
        return self.plot()._repr_html_()


def choose_k(
    X: Any, low: int = 2, high: int | None = None, *, random_state: Any = 0, device: str = "auto"
) -> Choice:
    """Scores NMF at each k from `low` to `high`, both included, and recommends one.

    `high` is by default 30, or the most that the corpus allows.
    """
    if isinstance(X, list) and X and isinstance(X[0], str):
        raise ValueError("choose_k takes a matrix; turn the texts into one with TfidfVectorizer first.")
    given = options("choice_options", c.ChoiceOptions, low=low, high=high or 0, seed=seed_from(random_state))
    matrix = _data.to_matrix(checked_matrix(X))
    return Choice(context(device).create("choice", "choose_k", matrix, byref(given)))
