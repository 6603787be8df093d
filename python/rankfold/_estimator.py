"""What the two factorizing estimators share."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rankfold import _data, _gpu, _model
from rankfold import _structs as c
from rankfold._native import Handle

# The library checks for NaN in the pass that it makes anyway, and names the place.
MATRIX_RULES: dict[str, Any] = {
    "accept_sparse": ("csr", "csc"),
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}


def checked_matrix(X: Any) -> Any:
    return X if _gpu.is_on_gpu(X) else check_array(X, **MATRIX_RULES)


def factor_for(X: Any, model: Handle, factor: int, on_host: NDArray[Any]) -> Any:
    """In the precision of X, and where X is."""
    return (
        _gpu.result(model, factor, on_host, X) if _gpu.is_on_gpu(X) else on_host.astype(X.dtype, copy=False)
    )


def refuse(name: str, value: object, reason: str) -> NoReturn:
    raise ValueError(f"rankfold does not support {name}={value!r}: {reason}.")


def seed_from(random_state: Any) -> int:
    # Seeding NumPy's generator would take as long as a small fit.
    return (
        random_state
        if isinstance(random_state, int)
        else int(check_random_state(random_state).randint(2**31))
    )


def _sample(components: NDArray[Any]) -> NDArray[Any]:
    return components[:, :: 1 + components.shape[1] // 1000].copy()


# What only `save` needs: the whole fit, and enough of `components_` to notice that they were changed. It is
# beside the estimators and not in them, so that a pickle holds nothing of the training documents.
_fits: WeakKeyDictionary[Factorization, tuple[_model.Fit, NDArray[Any]]] = WeakKeyDictionary()


class Factorization:
    device: str
    components_: NDArray[Any]

    def _validated(self, X: Any, **rules: Any) -> Any:
        return validate_data(self, X, skip_check_array=_gpu.is_on_gpu(X), **MATRIX_RULES, **rules)

    def _keep(self, model: Handle, fit: _model.Fit, X: Any) -> Any:
        """Returns the documents' weights, which are the caller's to change."""
        self.components_ = fit["term_topics"].T.astype(_data.dtype_of(X), copy=False)
        _fits[self] = fit, _sample(self.components_)
        weights = factor_for(X, model, c.DOCUMENT_TOPICS, fit["document_topics"])
        return weights.copy() if weights is fit["document_topics"] else weights

    def _project(self, X: Any, settings: Callable[[], _model.Fit], **rules: Any) -> Any:
        check_is_fitted(self)
        X = self._validated(X, reset=False, **rules)
        weights = _model.transform_matrix(_model.rebuild(settings(), self.components_), X, self.device)
        return weights if _gpu.is_on_gpu(X) else weights.astype(X.dtype, copy=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the .npz file that `rankfold.load` and the command line read."""
        check_is_fitted(self)
        if self not in _fits or not np.array_equal(_fits[self][1], _sample(self.components_)):
            raise ValueError(
                "A model file holds the training documents' weights too, so `save` needs the estimator "
                "that was fitted, not a copy, with its components_ unchanged."
            )
        _model.save(_model.rebuild(_fits[self][0], self.components_), path)
