"""Matrices in text formats: what SciPy, gensim and scikit-learn write, and what people type."""

import gzip
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from gensim.corpora import MmCorpus, SvmLightCorpus, UciCorpus
from gensim.matutils import Sparse2Corpus, corpus2csc
from sklearn.datasets import dump_svmlight_file

X = np.array([[1.5, 0, 2], [0, 0, 0], [0, 30, 0]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"
MTX = BANNER + "3 3 3\n1 1 1.5\n1 3 2\n3 2 30\n"
UCI = "3\n3\n3\n1 1 1.5\n1 3 2\n3 2 30\n"


def short_id(value):
    return value if isinstance(value, str) and "\n" not in value else ""


@pytest.fixture
def write(tmp_path):
    def to_file(name, content):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return to_file


@pytest.fixture
def expect(rankfold, tmp_path):
    def check(expected, *arguments, **options):
        """Returns the terms."""
        rankfold.json("vectorize", *arguments, "-o", tmp_path / "out.npz", **options)
        matrix = scipy.sparse.load_npz(tmp_path / "out.npz")
        assert matrix.shape == np.shape(expected)
        assert (matrix != scipy.sparse.csr_array(expected)).nnz == 0
        with np.load(tmp_path / "out.npz") as members:
            return members.get("vocabulary.txt", b"").decode().split()

    return check


@pytest.fixture(scope="module")
def large():
    """Its files are read in many pieces."""
    matrix = scipy.sparse.random_array((3000, 400), density=0.06, rng=0, format="lil")
    matrix[[0, 1500, 2999]] = 0
    return scipy.sparse.csr_matrix(matrix)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.mtx", MTX),
        ("a.MTX.gz", MTX),
        ("any-order.mtx", BANNER + "3 3 4\n3 2 30\n1 3 2\n1 1 1\n1 1 .5\n"),
        ("case.mtx", MTX.upper()),
        ("crlf-bom.mtx", "\ufeff" + MTX.replace("\n", "\r\n")),
        ("cr.mtx", MTX.replace("\n", "\r")),
        ("signs.mtx", MTX.replace("1.5", "+1.5").replace("3 2 30", "3e+00\t2.0  3E1")),
        ("blank-lines.mtx", "\n" + MTX.replace("\n", "\n \n% note\n\n")),
        ("padded.mtx", MTX.replace("3 3 3", "  3 3 3" + " " * 40)),
        ("unended.mtx", MTX.rstrip() + " "),
        ("array.mtx", "%%MatrixMarket matrix array real general\n3 3\n1.5\n0\n0\n0\n0\n30\n2\n0\n0"),
        ("docword.plain.txt", UCI),
        ("docword.padded.txt.gz", "3    \r\n3    \r\n3    \r\n1 3 2\r\n1 1 1.5\r\n3 2 30\r\n\r\n"),
        ("one.svm", "# note\n+1 qid:7 1:1.5 3:2 # 4:4\n-1\n\n0 2:30 "),
        ("zero.libsvm.gz", "1,2 2:2 0:1.5\r\n1 qid:1\r\n 1:3e1\r\n"),
    ],
    ids=short_id,
)
def test_spellings(expect, write, name, content):
    expect(X, write(name, content))
    expect(X.T, write(name, content), "--transpose")


def test_standard_input(rankfold, expect):
    expect(X, "-", "--format", "mtx", input=MTX)
    assert "--format mtx" in rankfold.error("vectorize", "-", input=MTX)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    ("matrix", "symmetry"),
    [(X[:2], "general"), (X.astype(int), "general"), (X + X.T, "symmetric"), (X - X.T, "skew-symmetric")],
)
def test_what_scipy_writes(expect, tmp_path, form, matrix, symmetry):
    scipy.io.mmwrite(tmp_path / "a.mtx", form(matrix), symmetry=symmetry, comment="two\nlines")
    expect(matrix, tmp_path / "a.mtx")


def test_a_pattern(expect, tmp_path):
    scipy.io.mmwrite(
        tmp_path / "a.mtx", scipy.sparse.coo_array(X + X.T), field="pattern", symmetry="symmetric"
    )
    expect(X + X.T != 0, tmp_path / "a.mtx")


@pytest.mark.parametrize("order", ["rows", "columns", "shuffled"])
def test_a_large_file_in_any_order(rankfold, expect, write, large, order):
    entries = (large.tocsc() if order == "columns" else large).tocoo()
    lines = [f"{i + 1} {j + 1} {value}\n" for i, j, value in zip(*entries.coords, entries.data, strict=True)]
    if order == "shuffled":
        lines = list(np.random.default_rng(0).permutation(lines + ["% note\n"] * 50))
    header = f"{BANNER}3000 400 {large.nnz}\n"
    expect(large, write("a.mtx", header + "".join(lines)))
    lines[50_000] = lines[-1] = "1 1 x\n"
    assert "line 50003:" in rankfold.error("vectorize", write("a.mtx", header + "".join(lines)))


def test_what_gensim_writes(expect, tmp_path, large):
    terms = {i: f"w{i}" for i in range(400)}
    counts = (10 * large).ceil()
    MmCorpus.serialize(str(tmp_path / "a.mm"), Sparse2Corpus(large.T))
    expect(large, tmp_path / "a.mm")
    SvmLightCorpus.serialize(str(tmp_path / "a.svmlight"), Sparse2Corpus(large.T))
    expect(large, tmp_path / "a.svmlight")
    UciCorpus.serialize(str(tmp_path / "a.uci"), Sparse2Corpus(counts.T), terms)
    assert expect(counts, tmp_path / "a.uci") == list(terms.values())


@pytest.mark.parametrize("zero_based", [True, False])
def test_what_scikit_learn_writes(expect, tmp_path, large, zero_based):
    counts = (10 * large).ceil()
    dump_svmlight_file(
        counts, np.ones(3000), str(tmp_path / "a.svm"), zero_based=zero_based, query_id=range(3000)
    )
    expect(counts, tmp_path / "a.svm")


def test_scipy_and_gensim_read_what_we_write(rankfold, expect, posts, tmp_path):
    rankfold.json("vectorize", posts, "-o", tmp_path / "a.npz")
    rankfold.json("vectorize", posts, "-o", tmp_path / "a.mtx")
    matrix = scipy.sparse.load_npz(tmp_path / "a.npz").toarray()
    np.testing.assert_array_equal(scipy.io.mmread(tmp_path / "a.mtx").toarray(), matrix)
    np.testing.assert_array_equal(corpus2csc(MmCorpus(str(tmp_path / "a.mtx"))).T.toarray(), matrix)
    assert expect(matrix, tmp_path / "a.mtx") == expect(matrix, tmp_path / "a.npz") != []


def test_the_first_index_of_svmlight_is_never_guessed_in_silence(rankfold, expect, write, tmp_path):
    path = write("a.svm", "1 1:5 2:7\n")
    terms = write("terms.txt", "aa\nbb\ncc\n")
    assert "--format svm0" in rankfold.run("vectorize", path).stderr
    expect([[5, 7]], path)
    expect([[0, 5, 7]], path, "--format", "svm0")
    assert "neither index 0 nor index 3" in rankfold.error("vectorize", path, "--vocabulary", terms)
    expect([[5, 7, 0]], path, "--format", "svm1", "--vocabulary", terms)
    expect([[0, 0, 7]], write("b.svm", "1 3:7\n"), "--vocabulary", terms)
    expect([[7, 0, 0]], write("b.svm", "1 0:7\n"), "--vocabulary", terms)
    assert "line 1: the index is 0" in rankfold.error("vectorize", tmp_path / "b.svm", "--format", "svm1")
    dump_svmlight_file([[0, 5, 7]], [1], str(path), comment="which makes it name the first index")
    expect([[0, 5, 7]], path)


def test_the_vocabulary_beside_a_docword_file(rankfold, expect, write):
    path = write("docword.pets.txt.gz", "4" + UCI[1:])
    padded = np.vstack([X, np.zeros(3)])
    write("vocab.pets.txt", "cat\r\ndog\r\nant\r\n")
    assert expect(padded, path) == ["cat", "dog", "ant"]
    assert expect(padded, path, "--vocabulary", write("mine", "a\nb\nc")) == ["a", "b", "c"]
    for terms, cause in [
        ("a\nb\n", "has 2 lines"),
        ("a\nb\na\n", 'line 3: "a" is on line 1'),
        ("a\n\nc", "line 2"),
    ]:
        write("vocab.pets.txt", terms)
        assert cause in rankfold.error("vectorize", path)


def test_kos(rankfold, data_dir):
    result = rankfold.json("svd", data_dir / "docword.kos.txt.gz", "-k", 5, "--tol", 1e-6)
    assert (result["documents"], result["terms"], result["nonzeros"]) == (3430, 6906, 353160)
    expected = [358.0786575, 231.3817165, 166.6352264, 153.5094647, 132.5451042]
    np.testing.assert_allclose(result["singular_values"], expected, rtol=1e-8)


def test_an_npz_with_zip64_fields(expect, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    for compressed in (True, False):
        scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.csc_array(X), compressed)
        assert b"PK\x06\x06" in (tmp_path / "a.npz").read_bytes()
        expect(X, tmp_path / "a.npz")


def test_an_npz_that_declares_a_huge_shape(rankfold, tmp_path):
    np.savez(tmp_path / "a.npz", format="coo", shape=[2_000_000_000, 2], row=[0], col=[0], data=[1])
    assert "with only 1 entries" in rankfold.error("vectorize", tmp_path / "a.npz")


@pytest.mark.parametrize("value", ["1,5", "12abc", "nan", "-inf", "1e999", "+-1", "0x10"])
def test_bad_values(rankfold, write, value):
    for name, content, line in [("a.mtx", MTX, 5), ("docword.a", UCI, 6), ("a.svm", "1 1:1\n1 2:30\n", 2)]:
        message = rankfold.error("vectorize", write(name, content.replace("30", value)))
        assert f'{name}, line {line}: expected a finite number, but found "{value}"' in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mtx", "", "line 1: expected %%MatrixMarket"),
        ("a.mtx", MTX.encode("utf-16"), "line 1: it is not plain text"),
        ("a.mtx", MTX.replace("real", "complex"), 'found "complex"'),
        ("a.mtx", MTX.replace("1 3 2", "0 3 2"), "line 4: the row is 0, but must be between 1 and 3"),
        ("a.mtx", MTX.replace("1 3 2", "1 4 2"), "line 4: the column is 4"),
        ("a.mtx", MTX.replace("1 3 2", "1 2.5 2"), 'line 4: expected the column, but found "2.5"'),
        ("a.mtx", MTX.replace("1 3 2", "1 3"), "line 4: expected a finite number, but found the end"),
        ("a.mtx", MTX.replace("1 3 2", "1 3 2 0"), "line 4: expected the end of the line"),
        ("a.mtx", MTX.replace("3 3 3", "3 3 2"), "line 5: the header declares 2 entries, but the file has 3"),
        ("a.mtx", MTX.replace("3 3 3", "3 3 22000000000"), "line 5: the header declares 22000000000 entries"),
        ("a.mtx", MTX.replace("3 3 3", "3000000000 3 3"), "line 2: the number of rows is 3000000000"),
        ("a.mtx", MTX.replace("3 3 3", "2000000000 3 3"), "a.mtx: the matrix is 2000000000 x 3 with only 3"),
        (
            "a.mtx",
            "%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n",
            "line 3: the header",
        ),
        ("a.mtx", BANNER.replace("general", "symmetric") + "2 2 2\n1 2 1\n2 1 1\n", "lists both 2 1 and 1 2"),
        ("docword.a.txt", UCI[:-7], "line 5: the header declares 3 entries, but the file has 2"),
        ("docword.a.txt", UCI[6:], "line 1: expected the end of the line"),
        ("a.svm", "1 1:1\n1 2\n", 'line 2: expected index:value, but found "2"'),
        ("a.svm", "1 1:1\n1 2: 3\n", 'line 2: expected index:value, but found "2:"'),
        ("a.svm", "Title\n1 1:1\n", "line 1: a label alone on its line must be a number"),
        ("a.svm", "1 0:1 4294967297:1\n", "line 1: the index is 4294967297"),
        ("a.svm", "1 0:1 2000000000:1\n", "with only 2 entries"),
        ("a.svm", "1\n2\n", "no index:value pairs"),
    ],
    ids=short_id,
)
def test_bad_files(rankfold, write, name, content, cause):
    assert cause in rankfold.error("vectorize", write(name, content))


def test_a_gzip_file_cut_short(rankfold, tmp_path):
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress(MTX.encode(), compresslevel=0)[:-11])
    assert "a.mtx.gz, line 5: the file is damaged or cut short" in rankfold.error(
        "vectorize", tmp_path / "a.mtx.gz"
    )
