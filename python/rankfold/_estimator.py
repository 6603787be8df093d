"""What the two factorizing estimators share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rankfold import _data, _gpu, _model
from rankfold import _structs as c
from rankfold._native import Handle, context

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
        if isinstance(random_state, int) and random_state >= 0
        else int(check_random_state(random_state).randint(2**31))
    )


def _sample(components: NDArray[Any]) -> NDArray[Any]:
    return components[:, :: 1 + components.shape[1] // 1000].copy()


# What only a `Model` needs: the whole fit, and enough of `components_` to notice that they were changed. It
# is beside the estimators and not in them, so that a pickle holds nothing of the training documents.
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

    def _has_whole_fit(self) -> bool:
        return self in _fits and np.array_equal(_fits[self][1], _sample(self.components_))

    def _whole_model(self, **more: Any) -> Handle:
        check_is_fitted(self)
        if not self._has_whole_fit():
            raise ValueError(
                "A model holds the training documents' weights too, so this needs the estimator "
                "that was fitted, not a copy, with its components_ unchanged."
            )
        return _model.rebuild(_fits[self][0] | more, self.components_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the .npz file that `rankfold.load` and the command line read."""
        _model.save(self._whole_model(), path)

    def to_model(self, terms: Iterable[str] | None = None, X: Any = None) -> _model.Model:
        """The fit as a `Model`. `terms` name the columns, and the training matrix `X` gives coherence."""
        more: dict[str, Any] = {}
        if (terms := getattr(self, "feature_names_in_", None) if terms is None else terms) is not None:
            names = _data.encode_terms(_data.documents_of(terms), b"\0")
            more = {"term_names": names, "term_bytes": len(names)}
        if X is not None:
            model, more["coherence"] = self._whole_model(), np.empty(len(self.components_))
            X = checked_matrix(X)
            if X.shape[0] != (documents := _fits[self][0]["documents"]):
                raise ValueError(
                    f"X must be the training matrix, which had {documents} rows, not {X.shape[0]}."
                )
            matrix = _data.to_matrix(X)
            context().call("model_coherence", model, matrix, more["coherence"].ctypes)
        return _model.Model(self._whole_model(**more), self.device)

    def _shows_report(self) -> bool:
        return self._has_whole_fit() and bool(self.components_.any())

    @property
    def _repr_html_(self) -> Any:
        """The report once there is one, and until then scikit-learn's diagram."""
        if self._shows_report():
            return lambda: self.to_model()._repr_html_()
        return super()._repr_html_  # type: ignore[misc]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if self._shows_report():
            return {"text/plain": repr(self), "text/html": self._repr_html_()}
        return super()._repr_mimebundle_(**options)  # type: ignore[misc]
