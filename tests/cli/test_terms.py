"""How text becomes terms: languages, n-grams, stems, limits and fixed vocabularies."""

import json
import zipfile

import numpy as np
import pytest
import scipy.sparse
from sklearn.feature_extraction.text import CountVectorizer


@pytest.fixture
def lines(tmp_path):
    def write(texts, name="lines.txt"):
        (tmp_path / name).write_text("".join(f"{text}\n" for text in texts))
        return tmp_path / name

    return write


@pytest.fixture
def counted(rankfold, lines, tmp_path):
    """Each term's counts, in column order."""

    def count(texts, *options):
        output = tmp_path / "counts.npz"
        rankfold.json("vectorize", lines(texts), "--weight", "count", "-o", output, *options)
        terms = zipfile.ZipFile(output).read("vocabulary.txt").decode().splitlines()
        return dict(zip(terms, scipy.sparse.load_npz(output).toarray().T.tolist(), strict=True))

    return count


@pytest.mark.parametrize(
    ("cats", "rockets"),
    [
        ("बिल्ली दूध पीती", "रॉकेट अंतरिक्ष जाता"),
        ("القطة تشرب الحليب", "الصاروخ يصل الفضاء"),
        ("кошка пьёт молоко", "ракета летит высоко"),
        ("我们 研究 语言", "火箭 进入 太空"),
        ("猫 牛乳 飲む", "ロケット 宇宙 飛行"),
        ("แมว ดื่ม นม", "จรวด ไป อวกาศ"),
    ],
    ids=["hindi", "arabic", "russian", "chinese", "japanese", "thai"],
)
def test_topics_are_whole_words_in_any_script(rankfold, lines, cats, rockets):
    unspaced = ord(cats[0]) >= 0xE00
    texts = [text.replace(" ", "") if unspaced else text.upper() for text in (cats, cats, rockets)]
    topics = rankfold.json("nmf", lines(texts), "-k", 2)["topics"]
    assert [set(topic["terms"]) for topic in topics] == [set(cats.split()), set(rockets.split())]


@pytest.mark.parametrize("ngrams", [(1, 2), (2, 2), (2, 4)])
def test_ngrams_are_scikit_learns(counted, data_dir, ngrams):
    posts = (data_dir / "newsgroups4.jsonl").read_text().splitlines()[:40]
    texts = [" ".join(json.loads(post)["text"].split()) + " end" for post in posts]
    theirs = CountVectorizer(ngram_range=ngrams, stop_words="english")
    expected = theirs.fit_transform(texts).toarray().T.tolist()
    ours = counted(texts, "--ngrams", "{}:{}".format(*ngrams))
    assert (list(ours), list(ours.values())) == (list(theirs.get_feature_names_out()), expected)


def test_a_stem_is_shown_as_its_commonest_form(counted):
    texts = ["Running runs running, studies", "study run studies studying"]
    assert counted(texts, "--stem", "english") == {"running": [3, 1], "studies": [1, 3]}
    assert counted(["книга книги книги"], "--stem", "russian") == {"книги": [3]}
    texts = ["red cats", "red cat", "reds cats", "red cat"]
    assert counted(texts, "--stem", "english", "--ngrams", 2) == {"red cat": [1, 1, 1, 1]}


def test_accents_go_but_marks_that_spell_a_word_stay(counted, lines):
    stop = lines(["ÜBER"], "stop.txt")
    found = counted(["résumé resume uber ёлка كَتَبَ हिन्दी ガス 한글"], "--strip-accents", "--stop-words", stop)
    assert found == {"resume": [2], "елка": [1], "كتب": [1], "हिन्दी": [1], "ガス": [1], "한글": [1]}


def test_letters_keep_their_marks_and_stretched_words_are_plain(counted):
    assert list(counted(["мой мои їжак"], "--strip-accents")) == ["мои", "мой", "їжак"]
    assert counted(["كتـــاب كتاب"]) == {"كتاب": [2]}


def test_document_limits(counted):
    texts = [
        f"all {'seven' * (i < 7)} {'six' * (i < 6)} {'many' * (i < 29)} {'more' * (i < 30)} x{i}"
        for i in range(100)
    ]
    options = ["--stop-words", "none"]
    assert list(counted(texts, *options, "--min-df", 0.07, "--max-df", 0.29)) == ["many", "seven"]
    assert list(counted(texts, *options, "--min-df", 7, "--max-df", 29)) == ["many", "seven"]
    assert list(counted(texts, *options, "--min-df", "1.0")) == ["all"]
    assert list(counted([" ".join(f"w{i:02}" for i in range(20))], "--max-terms", 3)) == ["w00", "w01", "w02"]


def test_limits_apply_to_a_matrix_with_names(rankfold, posts, tmp_path):
    rankfold.json("vectorize", posts, "--weight", "count", "-o", tmp_path / "m.npz")
    assert rankfold.json("vectorize", tmp_path / "m.npz", "--min-df", 2, "--weight", "tfidf")["terms"] == 4
    np.save(tmp_path / "bare.npy", np.eye(3))
    assert "needs a --vocabulary" in rankfold.error("vectorize", tmp_path / "bare.npy", "--min-df", 1)


def test_a_fixed_vocabulary_keeps_its_order_and_is_normalised(counted, lines):
    terms = lines(["Zebra", "Cafe\u0301", "fire", "New York", "unseen"], "terms.txt")
    found = counted(["café FIRE in new york", "the zebra other"], "--vocabulary", terms, "--ngrams", "1:2")
    assert list(found.items()) == [
        ("zebra", [0, 1]),
        ("café", [1, 0]),
        ("fire", [1, 0]),
        ("new york", [1, 0]),
        ("unseen", [0, 0]),
    ]


def test_faults_in_a_fixed_vocabulary_are_named(rankfold, posts, lines):
    def with_terms(*terms):
        return "vectorize", posts, "--vocabulary", lines(terms, "terms.txt")

    assert 'line 3: "CATS" is the same term as "cats" on line 1' in rankfold.error(
        *with_terms("cats", "x1", "CATS")
    )
    assert "same term" in rankfold.error(*with_terms("cats", "cat"), "--stem", "english")
    assert "no document has a term of the --vocabulary" in rankfold.error(*with_terms("zebra"))
    assert '"cats purr" on line 2' in rankfold.run(*with_terms("cats", "cats purr")).stderr


@pytest.mark.parametrize(
    "options",
    [["--ngrams", "1:3"], ["--stem", "english", "--ngrams", "1:2"], ["--strip-accents"], ["--min-df", 2]],
    ids=str,
)
def test_a_model_treats_new_text_as_it_did_its_own(rankfold, posts, tmp_path, options):
    rankfold.json("svd", posts, "-k", 2, "-o", tmp_path / "model.npz", *options)
    rankfold.json("transform", tmp_path / "model.npz", posts, "-o", tmp_path / "w.npy")
    np.testing.assert_allclose(
        np.load(tmp_path / "w.npy"), np.load(tmp_path / "model.npz")["document_topics"], atol=1e-6
    )


def test_a_new_form_counts_for_its_stem(rankfold, posts, lines, tmp_path):
    rankfold.json("nmf", posts, "-k", 2, "--stem", "english", "-o", tmp_path / "model.npz")
    rankfold.json(
        "transform", tmp_path / "model.npz", lines(["napping orbits", "nap orbit"]), "-o", tmp_path / "w.npy"
    )
    new, known = np.load(tmp_path / "w.npy")
    assert new.min() > 0 and new.tolist() == known.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-df", 9], "--min-df"),
        (["--min-df", 3, "--max-df", 4], "--min-df removed 10 and --max-df 0"),
        (["--max-df", 1.5], "a fraction such as 0.5"),
        (["--max-df", "0,5"], "a fraction such as 0.5"),
        (["--ngrams", "2:1"], "LOW:HIGH"),
        (["--ngrams", "1-2"], "each end of --ngrams"),
        (["--ngrams", 9], "as --ngrams asks for"),
        (["--stem", "klingon"], " english "),
        (["--memory", "512"], "such as 512M"),
    ],
    ids=str,
)
def test_bad_options_are_named(rankfold, posts, options, message):
    assert message in rankfold.error("vectorize", posts, *options)


def test_a_word_has_a_limit_and_a_document_has_none(rankfold, lines):
    assert rankfold.json("vectorize", lines(["a" * 2**20, "word," * 2**22]))["terms"] == 2
    assert "document 2: a word is longer than the limit of 16.0 MiB" in rankfold.error(
        "vectorize", lines(["ok", "a" * (17 << 20)])
    )


def test_a_job_that_cannot_fit_is_refused_with_its_size(rankfold, tmp_path):
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.eye_array(2_000_000, format="csr"))
    message = rankfold.error("nmf", tmp_path / "x.npz", "-k", 500_000, status=1)
    assert (
        "the factorization needs about" in message and "TiB in all, but this machine has room for" in message
    )
    message = rankfold.error("svd", tmp_path / "x.npz", "-k", 100, "--memory", "512M", status=1)
    assert "GiB in all, but --memory allows 512.0 MiB" in message
