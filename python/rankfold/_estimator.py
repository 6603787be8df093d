"""What the two factorizing estimators share."""

from __future__ import annotations

import os
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rankfold import _model

# The library checks for NaN in the pass that it makes anyway, and names the place.
MATRIX_RULES: dict[str, Any] = {
    "accept_sparse": ("csr", "csc"),
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}


def refuse(name: str, value: object, reason: str) -> NoReturn:
    raise ValueError(f"rankfold does not support {name}={value!r}: {reason}.")


def seed_from(random_state: Any) -> int:
    # Seeding NumPy's generator would take as long as a small fit.
    return (
        random_state
        if isinstance(random_state, int)
        else int(check_random_state(random_state).randint(2**31))
    )


class Factorization:
    device: str
    components_: NDArray[Any]
    _fit: _model.Fit

    def _keep(self, fit: _model.Fit, dtype: Any) -> NDArray[Any]:
        """Returns the documents' weights."""
        self.components_ = fit["term_topics"].T.astype(dtype, copy=False)
        self._fit = {**fit, "term_topics": None}
        return np.array(fit["document_topics"], dtype)

    def _project(self, X: Any, **rules: Any) -> NDArray[Any]:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **MATRIX_RULES, **rules)
        model = _model.rebuild({**self._fit, "documents": 0}, self.components_)
        return _model.transform_matrix(model, X, self.device).astype(X.dtype, copy=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the .npz file that `rankfold.load` and the command line read."""
        check_is_fitted(self)
        _model.save(_model.rebuild(self._fit, self.components_), path)
