from __future__ import annotations

import math
import warnings
from ctypes import byref
from typing import Any

import sklearn.decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.validation import check_non_negative

from rankfold import _data, _gpu, _model
from rankfold import _structs as c
from rankfold._estimator import Factorization, refuse, seed_from
from rankfold._native import Handle, context, options

_LOSSES = {"frobenius": c.FROBENIUS, 2: c.FROBENIUS, "kullback-leibler": c.KL, 1: c.KL}
# Makes scikit-learn's default `tol` the library's default tolerance.
_TOLERANCE_PER_TOL = 0.2


class NMF(Factorization, sklearn.decomposition.NMF):
    """scikit-learn's NMF. The topics come heaviest first."""

    _parameter_constraints = {**sklearn.decomposition.NMF._parameter_constraints, "device": [str]}

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        init: str | None = None,
        solver: str = "cd",
        beta_loss: float | str = "frobenius",
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = None,
        alpha_W: float = 0.0,
        alpha_H: float | str = "same",
        l1_ratio: float = 0.0,
        verbose: int = 0,
        shuffle: bool = False,
        device: str = "auto",
    ) -> None:
        super().__init__(
            n_components,
            init=init,
            solver=solver,
            beta_loss=beta_loss,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
            alpha_W=alpha_W,
            alpha_H=alpha_H,
            l1_ratio=l1_ratio,
            verbose=verbose,
            shuffle=shuffle,
        )
        self.device = device

    def _loss(self) -> int:
        if self.beta_loss not in _LOSSES:
            refuse("beta_loss", self.beta_loss, "the losses are 'frobenius' and 'kullback-leibler'")
        return _LOSSES[self.beta_loss]

    def _transform_settings(self) -> _model.Fit:
        strength = self.alpha_W * self.components_.shape[1]
        penalties = {"l1_w": strength * self.l1_ratio, "l2_w": strength * (1 - self.l1_ratio)}
        return {"kind": c.KIND_NMF, "loss_function": self._loss(), **penalties}

    def _start(self, X: Any, W: Any, H: Any) -> dict[str, Any]:
        k = X.shape[1] if self.n_components in (None, "auto") else self.n_components
        if self.init != "custom":
            if W is not None or H is not None:
                message = "When init!='custom', provided W or H are ignored."
                warnings.warn(message, RuntimeWarning, stacklevel=3)
            return {"k": k, "start": c.STARTS[self.init or (None if k <= min(X.shape) else "random")]}
        W, H = (factor if _gpu.is_on_gpu(factor) else check_array(factor) for factor in (W, H))
        if not _data.dtype_of(W) == _data.dtype_of(H) == _data.dtype_of(X):
            raise TypeError(f"H and W should have the same dtype as X. Got {H.dtype} and {W.dtype}.")
        if not (W.any() and H.any()):
            raise ValueError("Array passed to NMF (input W or H) is full of zeros.")
        k = len(H) if self.n_components == "auto" else k
        return {"k": k, "start_w": _data.to_matrix(W), "start_h": _data.to_matrix(H)}

    def _matrix_and_settings(self, X: Any) -> tuple[Handle, dict[str, Any]]:
        if self.shuffle:
            refuse("shuffle", True, "coordinates are updated in order")
        matrix = _data.to_matrix(X)
        if not _gpu.is_on_gpu(X):
            check_non_negative(X, "NMF (input X)")
        return matrix, {
            "solver": c.NMF_MU if self.solver == "mu" else c.NMF_HALS,
            "loss": self._loss(),
            "tolerance": min(max(self.tol * _TOLERANCE_PER_TOL, 1e-16), 0.5),
            "max_iterations": self.max_iter,
            "seed": seed_from(self.random_state),
            "alpha_w": self.alpha_W,
            "alpha_h": self.alpha_W if self.alpha_H == "same" else self.alpha_H,
            "l1_ratio": self.l1_ratio,
        }

    def fit_transform(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Any:
        self._validate_params()
        X = self._validated(X)
        self._check_params(X)
        matrix, settings = self._matrix_and_settings(X)
        return self._take(_model.solve("nmf", matrix, self.device, **self._start(X, W, H), **settings), X)

    def partial_fit(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> NMF:
        """Moves the topics towards one more batch of documents. The first call is a `fit`."""
        if not hasattr(self, "components_"):
            self.fit_transform(X, W=W, H=H)
            return self
        self._validate_params()
        if self.n_components not in (None, "auto", len(self.components_)):
            refuse(
                "n_components", self.n_components, f"partial_fit goes on with {len(self.components_)} topics"
            )
        if W is not None or H is not None:
            raise ValueError("W and H are a start, which only the first call of partial_fit takes.")
        X = self._validated(X, reset=False)
        matrix, settings = self._matrix_and_settings(X)
        earlier = _model.rebuild(self._transform_settings() | self._past, self.components_)
        given = options("nmf_options", c.NmfOptions, k=len(self.components_), **settings)
        self._take(context(self.device).create("model", "nmf_update", earlier, matrix, 1, byref(given)), X)
        return self

    def _take(self, model: Handle, X: Any) -> Any:
        fit = _model.describe(model)
        self._past = {name: fit[name] for name in ("documents_seen", "iterations")}
        self._past["memory"] = fit["memory"].copy()
        if not fit["converged"] and self.tol > 0:
            message = (
                f"Maximum number of iterations {self.max_iter} reached. Increase it to improve convergence."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.n_components_, self.n_iter_ = fit["k"], fit["iterations"]
        self.reconstruction_err_ = (
            math.sqrt(2 * fit["loss"]) if fit["loss_function"] == c.KL else fit["error"]
        )
        if self.verbose:
            print(f"Stopped after {self.n_iter_} iterations, error: {self.reconstruction_err_:f}")
        return self._keep(model, fit, X)

    def transform(self, X: Any) -> Any:
        return self._project(X, self._transform_settings, ensure_non_negative=True)
