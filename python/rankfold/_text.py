from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Iterable
from ctypes import byref, c_size_t, sizeof
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any
from unicodedata import normalize
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse
import sklearn
from sklearn.feature_extraction import text
from sklearn.utils.validation import check_is_fitted, validate_data

from rankfold import _data
from rankfold import _structs as c
from rankfold._estimator import MATRIX_RULES, refuse
from rankfold._native import Handle, context, options

_DEFAULT_PATTERN = text.CountVectorizer().token_pattern
_DECODE = text.CountVectorizer.decode
_LONGEST_NGRAM = 32
_ASCII_TOKEN = re.compile(r"[a-z0-9_]{2,}")


def _init_with_device(base: type) -> Callable[..., None]:
    """The base's constructor with one more parameter, in a signature that scikit-learn can read."""
    base_init = vars(base)["__init__"]

    def init(self: Any, *, device: str = "auto", **parameters: Any) -> None:
        base_init(self, **parameters)
        self.device = device

    inherited = inspect.signature(base_init).parameters.values()
    signature = inspect.Signature([*inherited, inspect.signature(init).parameters["device"]])
    init.__dict__["__signature__"] = signature
    return init


def _require_cpu(device: str) -> None:
    if device not in ("auto", "cpu"):
        refuse("device", device, "text is vectorized on the CPU")


def _as_configured(x: Any, dtype: Any) -> Any:
    x = scipy.sparse.csr_array((x.data.astype(dtype, copy=False), x.indices, x.indptr), x.shape)
    return x if sklearn.get_config().get("sparse_interface") == "sparray" else scipy.sparse.csr_matrix(x)


def _tfidf(settings: Any, counts: Handle, idf: Any, columns: int, dtype: Any) -> Any:
    if idf is not None:
        idf = np.ascontiguousarray(idf, np.float64)
        if idf.shape != (columns,):
            raise ValueError(f"idf_ has the shape {idf.shape}, but there are {columns} features.")
    recipe = (None if idf is None else idf.ctypes, int(settings.sublinear_tf), c.NORMS[settings.norm])
    return _as_configured(_data.from_matrix(context().create("matrix", "tfidf", counts, *recipe)), dtype)


class TfidfTransformer(text.TfidfTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """scikit-learn's TfidfTransformer."""

    _parameter_constraints = {**text.TfidfTransformer._parameter_constraints, "device": [str]}
    __init__ = _init_with_device(text.TfidfTransformer)

    def _learn(self, counts: Handle, columns: int, dtype: Any) -> TfidfTransformer:
        self._validate_params()
        _require_cpu(self.device)
        self.n_features_in_ = columns
        self.__dict__.pop("idf_", None)
        if self.use_idf:
            idf = np.empty(columns)
            context().call("idf", counts, int(self.smooth_idf), idf.ctypes)
            self.idf_ = idf.astype(dtype, copy=False)
        return self

    def fit(self, X: Any, y: Any = None) -> TfidfTransformer:
        X = validate_data(self, X, **MATRIX_RULES)
        return self._learn(_data.to_matrix(X), X.shape[1], X.dtype)

    def transform(self, X: Any, copy: bool = True) -> Any:
        """X is never changed: `copy=False` only permits that."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **MATRIX_RULES)
        return _tfidf(self, _data.to_matrix(X), getattr(self, "idf_", None), X.shape[1], X.dtype)


@dataclass(frozen=True)
class _Rules:
    """What the library does to its own tokens. An analyzer's are counted as they come."""

    stop_words: frozenset[str] = frozenset()
    ngram_range: tuple[int, ...] = (1, 1)

    def options(self, **more: object) -> Any:
        shortest, longest = self.ngram_range
        words = " ".join(self.stop_words).encode()
        return byref(
            options(
                "text_options",
                c.TextOptions,
                stop_word_text=words,
                shortest_ngram=shortest,
                longest_ngram=longest,
                **more,
            )
        )


def _to_vocabulary(encoded: bytes, rules: _Rules) -> Handle:
    return context().create(
        "vocabulary", "vocabulary_create", encoded, c_size_t(len(encoded)), rules.options()
    )


def _whole_tokens(words: Iterable[Any]) -> set[str]:
    """The words, in NFC, that the library's tokenizer leaves as they are."""
    strings = {normalize("NFC", word) for word in words if isinstance(word, str)}
    whole = {word for word in strings if _ASCII_TOKEN.fullmatch(word)}
    if others := [word for word in strings if not word.isascii()]:
        counts = context().create(
            "matrix",
            "count",
            _data.corpus_of_texts(others),
            _to_vocabulary(_data.encode_terms(others, b"\0"), _Rules()),
        )
        whole.update(
            word for word, count in zip(others, _data.from_matrix(counts).diagonal(), strict=True) if count
        )
    return whole


@dataclass
class _Vocabulary:
    """A vocabulary as the library holds it, and what it was made from."""

    source: dict[str, int] | bytes
    rules: _Rules | None
    handle: Handle
    is_plain: bool


# Beside the estimators and not in them, so that they pickle and compare as scikit-learn's do.
_vocabularies: WeakKeyDictionary[CountVectorizer, _Vocabulary] = WeakKeyDictionary()


class CountVectorizer(text.CountVectorizer):
    """scikit-learn's CountVectorizer."""

    _parameter_constraints = {**text.CountVectorizer._parameter_constraints, "device": [str]}
    __init__ = _init_with_device(text.CountVectorizer)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """Made on first use, because it takes as long as the counting and a pipeline never needs it."""
        if "_terms" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'vocabulary_'")
        terms = _data.decode_terms(self._terms)
        return dict(zip(terms, range(len(terms)), strict=True))

    def _columns(self) -> int:
        return len(self.vocabulary_) if "vocabulary_" in vars(self) else self._term_count

    def _is_plain(self) -> bool:
        """Whether the library's own tokenizer does what the parameters and any subclass ask for."""
        hooks = ("build_analyzer", "build_preprocessor", "build_tokenizer", "_word_ngrams")
        return (
            (self.analyzer, self.token_pattern) == ("word", _DEFAULT_PATTERN)
            and 1 <= self.ngram_range[0] <= self.ngram_range[1] <= _LONGEST_NGRAM
            and self.lowercase
            and not (self.preprocessor or self.tokenizer or self.strip_accents)
            and not any(hook in vars(self) for hook in hooks)
            and all(getattr(type(self), hook) is getattr(text.CountVectorizer, hook) for hook in hooks)
        )

    def _corpus(self, raw_documents: Any, plain: bool) -> Handle:
        _require_cpu(self.device)
        documents = _data.documents_of(raw_documents)
        analyze = self.build_analyzer()  # It also warns of stop words that do not suit the tokenizer.
        if plain:
            leaves_strings = self.input == "content" and getattr(self.decode, "__func__", None) is _DECODE
            return (
                _data.corpus_of_texts(documents, self.decode)
                if leaves_strings
                else _data.corpus_of_texts(map(self.decode, documents))
            )
        return _data.corpus_of_tokens(map(analyze, documents))

    def _check_stop_words_consistency(self, stop_words: Any, *steps: Any) -> Any:
        """scikit-learn's tokenizer would split words that the library's keeps."""
        if stop_words and self._is_plain() and (foreign := [w for w in stop_words if not str(w).isascii()]):
            whole = _whole_tokens(foreign)
            stop_words = {word for word in stop_words if normalize("NFC", str(word)) not in whole}
        return super()._check_stop_words_consistency(stop_words, *steps)

    def _rules(self) -> _Rules | None:
        if not self._is_plain():
            return None
        return _Rules(frozenset(_whole_tokens(self.get_stop_words() or ())), tuple(self.ngram_range))

    def _learn_vocabulary(self, raw_documents: Any) -> Handle:
        self._validate_params()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self.fixed_vocabulary_:
            # For scikit-learn's warnings about the vocabulary.
            text.CountVectorizer(vocabulary=self.vocabulary_, lowercase=self.lowercase).fit([""])
            return self._count(raw_documents)
        corpus = self._corpus(raw_documents, self._is_plain())
        given = (self._rules() or _Rules()).options(weighting=c.BINARY if self.binary else c.COUNT)
        try:
            counts = context().create("matrix", "vectorize", corpus, given)
        except ValueError as cause:
            if "has no terms" not in str(cause):
                raise
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words") from cause
        shares = [not isinstance(limit, Integral) for limit in (self.min_df, self.max_df)]
        if (self.min_df, self.max_df, shares, self.max_features) != (1, 1, [False, True], None):
            limits = c.TermLimits(
                sizeof(c.TermLimits), self.min_df, self.max_df, *shares, self.max_features or 0
            )
            counts = context().create("matrix", "matrix_limit_terms", counts, byref(limits))
        self.__dict__.pop("vocabulary_", None)
        self._terms = counts.term_bytes()
        self._term_count = self._terms.count(0)
        return counts

    def _native_vocabulary(self) -> _Vocabulary:
        rules = self._rules()
        source = vars(self).get("vocabulary_", vars(self).get("_terms"))
        if not isinstance(source, bytes):
            self._check_vocabulary()
        kept = _vocabularies.get(self)
        if kept is not None and (kept.source, kept.rules) == (source, rules):
            return kept
        if isinstance(source, bytes):
            _vocabularies[self] = _Vocabulary(
                source, rules, _to_vocabulary(source, rules or _Rules()), rules is not None
            )
            return _vocabularies[self]
        terms = sorted(self.vocabulary_, key=self.vocabulary_.__getitem__)
        if any(self.vocabulary_[term] != column for column, term in enumerate(terms)):
            raise ValueError("vocabulary_ must give each term a column of its own, counting from 0.")
        given = [] if self.vocabulary is None else [term for term in terms if term == term.lower()]
        theirs = {word for term in given for word in term.split(" ") if re.fullmatch(_DEFAULT_PATTERN, word)}
        # A fixed vocabulary may have words that scikit-learn's tokenizer keeps and the library's would split.
        split = {normalize("NFC", word) for word in theirs} - _whole_tokens(theirs)
        plain = None if split else rules
        if plain:
            terms = [normalize("NFC", term) for term in terms]
        elif rules and (lost := _whole_tokens(given) - theirs):
            message = f"{min(split)!r} needs scikit-learn's tokenizer, which will not find {min(lost)!r}."
            warnings.warn(message, stacklevel=2)
        handle = _to_vocabulary(_data.encode_terms(terms, b"\0"), plain or _Rules())
        _vocabularies[self] = _Vocabulary(dict(self.vocabulary_), rules, handle, plain is not None)
        return _vocabularies[self]

    def _count(self, raw_documents: Any) -> Handle:
        vocabulary = self._native_vocabulary()
        corpus = self._corpus(raw_documents, vocabulary.is_plain)
        counts = context().create("matrix", "count", corpus, vocabulary.handle)
        return context().create("matrix", "matrix_weigh", counts, c.BINARY) if self.binary else counts

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        return _as_configured(_data.from_matrix(self._learn_vocabulary(raw_documents)), self.dtype)

    def transform(self, raw_documents: Any) -> Any:
        return _as_configured(_data.from_matrix(self._count(raw_documents)), self.dtype)


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):
    """scikit-learn's TfidfVectorizer."""

    _parameter_constraints = {**text.TfidfVectorizer._parameter_constraints, "device": [str]}
    __init__ = _init_with_device(text.TfidfVectorizer)

    def _float_type(self) -> Any:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    def _learn(self, raw_documents: Any) -> Handle:
        self._check_params()
        counts = self._learn_vocabulary(raw_documents)
        weights = TfidfTransformer(
            norm=self.norm, use_idf=self.use_idf, smooth_idf=self.smooth_idf, sublinear_tf=self.sublinear_tf
        )
        self._tfidf = weights._learn(counts, self._columns(), self._float_type())
        return counts

    def _weigh(self, counts: Handle) -> Any:
        return _tfidf(
            self._tfidf, counts, getattr(self._tfidf, "idf_", None), self._columns(), self._float_type()
        )

    def fit(self, raw_documents: Any, y: Any = None) -> TfidfVectorizer:
        self._learn(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        return self._weigh(self._learn(raw_documents))

    def transform(self, raw_documents: Any) -> Any:
        check_is_fitted(self, "_tfidf", msg="The TF-IDF vectorizer is not fitted")
        return self._weigh(self._count(raw_documents))
