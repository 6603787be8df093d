"""The benchmarks' inputs, and rankfold through its C interface."""

from __future__ import annotations

import gzip
import json
import string
import subprocess
import tempfile
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
from rankfold import _data, _model
from scipy.sparse import csr_array, load_npz

PROGRAM = Path(rankfold.__file__).parent / "bin" / "rankfold"
BASE64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def _dictionary_entries(index: Path) -> list[str]:
    """Of a dictd dictionary, such as Debian's dict-gcide, without those about the dictionary itself."""
    lines = index.read_bytes().decode("latin-1").rstrip("\n").split("\n")
    encoding = (
        "utf-8" if any(line.replace("-", "").startswith("00databaseutf8") for line in lines) else "latin-1"
    )
    rows = (line.split("\t") for line in lines if not line.startswith("00"))
    places = {
        tuple(reduce(lambda n, digit: 64 * n + BASE64.index(digit), number, 0) for number in row[1:3])
        for row in rows
    }
    content = gzip.decompress(index.with_suffix(".dict.dz").read_bytes())
    return [content[start : start + length].decode(encoding) for start, length in sorted(places)]


def read_texts(path: Path) -> list[str]:
    if path.suffix == ".index":
        return _dictionary_entries(path)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]


def tfidf(texts: list[str]) -> csr_array:
    return csr_array(rankfold.TfidfVectorizer(stop_words="english").fit_transform(texts))


def counts(texts: list[str]) -> csr_array:
    return csr_array(rankfold.CountVectorizer(stop_words="english", dtype=np.float64).fit_transform(texts))


@cache
def tfidf_of(corpus: str) -> csr_array:
    """In float32, of a dictd index, any input of rankfold's, or a shape to generate."""
    if corpus.endswith(".index"):
        return tfidf(read_texts(Path(corpus))).astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        matrix = f"{folder}/matrix.npz"
        source = (
            ["vectorize", corpus, "--weight", "tfidf"]
            if Path(corpus).exists()
            else ["generate", "--shape", corpus]
        )
        subprocess.run([PROGRAM, *source, "-o", matrix], check=True, stdout=subprocess.DEVNULL)
        x = load_npz(matrix)
    return csr_array(
        x if source[0] == "vectorize" else rankfold.TfidfTransformer().fit_transform(x), dtype=np.float32
    )


def native(name: str, x: Any, device: str, **settings: object) -> _model.Fit:
    """One call of the C interface, from the caller's arrays, without an estimator around it."""
    return _model.describe(_model.solve(name, _data.to_matrix(x), device, **settings))
