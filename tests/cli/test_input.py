"""Every way of storing the same documents gives scikit-learn's matrix, or a message that names the cause."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from conftest import TEXTS
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

LINES = "\n".join(TEXTS) + "\n"
RECORDS = "".join(json.dumps({"text": text or None}, ensure_ascii=False) + "\n" for text in TEXTS)


@pytest.fixture
def expect_matrix(rankfold, tmp_path):
    def check(source, *options, texts=TEXTS, vectorizer=None, **run_options):
        """Returns the documents' ids."""
        vectorizer = vectorizer or TfidfVectorizer(stop_words="english")
        expected = vectorizer.fit_transform(texts)
        output = tmp_path / "matrix.npz"
        rankfold.json("vectorize", source, "-o", output, *options, **run_options)
        matrix = scipy.sparse.load_npz(output)
        with np.load(output) as members:
            assert members["vocabulary.txt"].decode().splitlines() == list(vectorizer.get_feature_names_out())
            assert (matrix.shape, matrix.nnz) == (expected.shape, expected.nnz)
            assert abs(matrix - expected).max() < 1e-14
            return json.loads(members["document_ids.json"])

    return check


@pytest.mark.parametrize("name", ["newsgroups4.jsonl", "newsgroups20.jsonl.gz"])
def test_newsgroups(expect_matrix, data_dir, name):
    with (gzip.open if name.endswith(".gz") else open)(data_dir / name, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    texts = [record["text"] for record in records]
    assert expect_matrix(data_dir / name, texts=texts) == [record["id"] for record in records]
    expect_matrix(
        data_dir / name, "--weight=count", "--stop-words=none", texts=texts, vectorizer=CountVectorizer()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", LINES.encode()),
        ("crlf-bom.TXT", LINES.replace("\n", "\r\n").encode("utf-8-sig")),
        ("cr.txt", LINES.replace("\n", "\r").encode()),
        ("padded.txt", (LINES + "\n \n").encode()),
        ("unended.txt", LINES.rstrip().encode()),
        ("a.txt.gz", gzip.compress(LINES[:30].encode()) + gzip.compress(LINES[30:].encode())),
        ("a.jsonl", RECORDS.encode()),
        ("crlf-bom.jsonl", (RECORDS + " \n\n").replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.jsonl.bz2", bz2.compress(RECORDS.encode())),
        ("a.ndjson.xz", lzma.compress(RECORDS.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files(expect_matrix, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert expect_matrix(tmp_path / name) == ["1", "2", "3", "4", "5"]


def test_standard_input(expect_matrix):
    expect_matrix("-", input=LINES)
    expect_matrix("-", "--format", "jsonl", input=RECORDS * 3000, texts=TEXTS * 3000)


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_other_encodings_must_be_named(rankfold, expect_matrix, tmp_path, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(LINES.encode(encoding))
    assert "a.txt, line" in rankfold.error("vectorize", path)
    assert "--encoding" in rankfold.error("vectorize", tmp_path)
    expect_matrix(path, "--encoding", encoding)


def test_folder(rankfold, expect_matrix, tmp_path):
    folder = tmp_path / "corpus"
    names = ["a", "b.md", "c/empty.txt", "c/z.txt.gz", "d"]
    for name, text in [*zip(names, TEXTS, strict=True), (".git/config", "hidden"), ("logo.png", "PNG\0")]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    (folder / "c" / "loop").symlink_to(folder)
    assert expect_matrix(folder) == names
    assert "skipped 1 binary file" in rankfold.run("vectorize", folder).stderr


def test_fields(expect_matrix, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"body": text, "n": 10 * i}) + "\n" for i, text in enumerate(TEXTS)))
    assert expect_matrix(path, "--text-field", "body", "--id-field", "n") == ["0", "10", "20", "30", "40"]


def test_stop_words_from_a_file(expect_matrix, posts, tmp_path):
    (tmp_path / "stop").write_bytes("# Mine\r\nCats\r\nCAFÉ\r\n".encode("utf-8-sig"))
    expect_matrix(
        posts, "--stop-words", tmp_path / "stop", vectorizer=TfidfVectorizer(stop_words=["cats", "café"])
    )


def test_the_stop_words_are_scikit_learns():
    shipped = (Path(__file__).parents[2] / "src" / "text" / "stop-words-english.txt").read_text().split()
    assert set(shipped) == CountVectorizer(stop_words="english").get_stop_words()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "a.txt has no documents"),
        ("a.txt", b"\n?\n", "a.txt has no terms"),
        ("a.txt", b'{"text": "cats"}', "--format jsonl"),
        ("a.jsonl", b'{"text": "\\ud83d"}', "surrogate pair"),
        ("a.jsonl", b'{"text": NaN}', "JSON has no NaN"),
        ("a.txt", b"the and of\n", "every word is a stop word"),
        ("a.pdf", b"words", "--format"),
        ("a.txt.gz", gzip.compress(bytes(range(32, 127)) * 999)[:-40], "damaged or cut short"),
        ("a.jsonl", b'{"text": "ok"}\n{"text": "cut', "a.jsonl, line 2: not one whole JSON object"),
        ("a.jsonl", b'{"text": "ok"}{"text": "two"}\n', "line 1"),
        ("a.jsonl", b'["text"]\n', "needs an object"),
        ("a.jsonl", b'{"text": 5}\n', "must be a string or null"),
        (
            "a.jsonl",
            b'\n{"body": "x", "\\u001b[2J": 1}\n',
            'line 2: no field "text" among ["body", "\\x1B[2J"]',
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(rankfold, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in rankfold.error("nmf", tmp_path / name, "-k", 1)
