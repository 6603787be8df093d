"""topics, similar and choose-k."""

import json
import os
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def fitted(rankfold, data_dir, tmp_path):
    def fit(kind, *options):
        rankfold.json(kind, data_dir / "newsgroups4.jsonl", "-k", 5, "-o", tmp_path / "model.npz", *options)
        return tmp_path / "model.npz"

    return fit


@pytest.fixture
def records(data_dir):
    return [json.loads(line) for line in (data_dir / "newsgroups4.jsonl").read_text().splitlines()]


def without(model, member):
    copy = model.with_name("without.npz")
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(copy, "w") as target:
        for name in set(source.namelist()) - {member}:
            target.writestr(name, source.read(name))
    return copy


@pytest.mark.parametrize("kind", ["nmf", "svd"])
def test_coherence_is_gensims(rankfold, fitted, records, data_dir, kind):
    model = fitted(kind)
    topics = rankfold.json("topics", model)["topics"]
    analyze = CountVectorizer(stop_words="english").build_analyzer()
    texts = [analyze(record["text"]) for record in records]
    theirs = CoherenceModel(
        topics=[topic["terms"] for topic in topics],
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=max(map(len, texts)) + 1,
        processes=1,
    ).get_coherence_per_topic()
    assert [topic["coherence"] for topic in topics] == pytest.approx(theirs, abs=1e-9)

    bare = without(model, "coherence.npy")
    assert rankfold.json("topics", bare)["topics"][0]["coherence"] is None
    matrix = model.with_name("matrix.npz")
    rankfold.json("vectorize", data_dir / "newsgroups4.jsonl", "--weight", "bm25", "-o", matrix)
    for corpus in (data_dir / "newsgroups4.jsonl", matrix):
        assert rankfold.json("topics", bare, "--corpus", corpus)["topics"] == topics


def test_shares_documents_and_the_signature(rankfold, fitted, records):
    model = fitted("nmf")
    topics = rankfold.json("topics", model)["topics"]
    w = np.load(model)["document_topics"]
    used = w[w.any(axis=1)]
    assert [topic["share"] for topic in topics] == pytest.approx(
        (used.T / used.sum(axis=1)).mean(axis=1), rel=1e-5
    )
    assert [topic["documents"] for topic in topics] == np.bincount(used.argmax(axis=1)).tolist()
    for topic, weights in zip(topics, w.T, strict=True):
        assert [entry["id"] for entry in topic["top_documents"]] == [
            records[row]["id"] for row in np.argsort(-weights)[:3]
        ]
    assert [topic["terms"][:3] for topic in topics if topic["handful"]] == [["ico", "bobbe", "tek"]]
    assert not any(topic["duplicate_of"] for topic in topics)
    assert b"Queens could stay" not in model.read_bytes()


def test_an_svds_shares_are_of_the_energy(rankfold, fitted):
    model = fitted("svd", "--weight", "count")
    topics = rankfold.json("topics", model)["topics"]
    assert topics[0]["share"] == pytest.approx(433.9269854**2 / 878828)
    assert topics[1]["opposite_top_documents"][0]["row"] == np.load(model)["document_topics"][:, 1].argmin()


def test_near_duplicates_are_flagged(rankfold, tmp_path):
    h = np.array([[3, 3, 3, 1, 0, 0], [3, 3, 3, 0, 1, 0], [0, 0, 0, 0, 0, 1.0]])
    np.save(tmp_path / "h.npy", h)
    np.save(tmp_path / "x.npy", np.repeat(h, 20, axis=0))
    rankfold.json("nmf", "x.npy", "-k", 3, "--init-h", "h.npy", "-o", "model.npz", cwd=tmp_path)
    assert [topic["duplicate_of"] for topic in rankfold.json("topics", tmp_path / "model.npz")["topics"]] == [
        2,
        1,
        None,
    ]
    assert "nearly the same as topic 2" in rankfold.run("topics", tmp_path / "model.npz").stdout


@pytest.mark.parametrize("columns", [40, 80])
@pytest.mark.parametrize("kind", ["nmf", "svd"])
def test_the_table_fits_and_holds_no_control_character(rankfold, tmp_path, kind, columns):
    texts = ["東京 大学 研究 日本語 " * 3 + "x" * 200, "cats purr nap " + "y" * 200] * 3
    lines = [json.dumps({"id": f"{'長' * 60}\x1b[31m{i}", "text": text}) for i, text in enumerate(texts)]
    (tmp_path / "wide.jsonl").write_text("\n".join(lines))
    rankfold.json(kind, "wide.jsonl", "-k", 2, "-o", "model.npz", cwd=tmp_path)
    table = rankfold.run("topics", tmp_path / "model.npz", env=os.environ | {"COLUMNS": str(columns)}).stdout
    widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in table.splitlines()]
    assert columns - 2 <= max(widths) <= columns
    for command in (["topics", "model.npz"], ["similar", "model.npz", "cats"]):
        assert "\\x1B[31m" in rankfold.run(*command, cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["nmf-version-1.npz", "svd-version-1.npz"])
def test_models_without_coherence(rankfold, tmp_path, name):
    assert "--corpus" in rankfold.run("topics", FIXTURES / name).stdout
    assert rankfold.json("report", FIXTURES / name, "-o", tmp_path / "old.html")["report"]


def assert_nearest(matches, key, cosines):
    assert [match["cosine"] for match in matches] == pytest.approx(np.sort(cosines)[::-1][:10], abs=1e-12)
    assert [match["cosine"] for match in matches] == pytest.approx(
        [cosines[match[key]] for match in matches], abs=1e-12
    )


@pytest.mark.parametrize("options", [["nmf"], ["svd", "--center"], ["svd", "--precision", "f64"]])
def test_similar_is_exact(rankfold, fitted, records, tmp_path, options):
    model = fitted(*options)
    w, h = (np.load(model)[name].astype(float) for name in ("document_topics", "components"))
    query = "The shuttle launch was delayed"
    rankfold.json("transform", model, "-", "-o", tmp_path / "query.npy", input=query)
    matches = rankfold.json("similar", model, query)["matches"]
    assert_nearest(matches, "row", cosine_similarity(np.load(tmp_path / "query.npy"), w)[0])
    assert sum("sci.space" in match["id"] for match in matches) >= 8

    cosines = cosine_similarity(w[[700]], w)[0]
    cosines[700] = -1
    assert_nearest(
        rankfold.json("similar", model, "--document", records[700]["id"])["matches"], "row", cosines
    )

    terms = h.T * np.linalg.norm(w, axis=0)
    own = np.load(model)["vocabulary.txt"].decode().split("\n").index("orbit")
    cosines = cosine_similarity(terms[[own]], terms)[0]
    cosines[own] = -1
    assert_nearest(
        rankfold.json("similar", model, "--term", "Orbit", "--among", 0)["matches"], "column", cosines
    )
    cosines[np.argsort(-np.linalg.norm(terms, axis=1))[5000:]] = -1
    assert_nearest(rankfold.json("similar", model, "--term", "orbit")["matches"], "column", cosines)


@pytest.mark.parametrize("scale", [1e-30, 1e30, 1e-200, 1e200])
def test_similar_and_topics_at_any_scale(rankfold, tmp_path, scale):
    def answers(x):
        np.save(tmp_path / "x.npy", x)
        rankfold.json("svd", "x.npy", "-k", 3, "--solver", "lanczos", "-o", "model.npz", cwd=tmp_path)
        matches = rankfold.json("similar", tmp_path / "model.npz", "--document", 1, "--top", 3)["matches"]
        return [match["row"] for match in matches] + [
            topic["documents"] for topic in rankfold.json("topics", tmp_path / "model.npz")["topics"]
        ]

    draws = np.random.default_rng(0)
    x = draws.normal(size=(50, 3)) @ draws.normal(size=(3, 20))
    assert answers(scale * x) == answers(x)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similar", "model.npz"], "exactly one"),
        (["similar", "model.npz", "cats", "--term", "cats"], "exactly one"),
        (["similar", "model.npz", "zebra"], "none of the model's terms"),
        (["similar", "model.npz", "--term", "the"], 'no term "the"'),
        (["similar", "model.npz", "--document", "p9"], 'no document "p9"'),
        (["similar", "model.npz", "--document", "p2"], '"p2" has no weight in any topic'),
        (["report", "model.npz", "-o", "page.txt"], "must end in .html"),
        (["report", "model.npz", "-o", "page.html", "--corpus", "short.txt"], "it has 1 documents"),
        (["report", "model.npz", "-o", "page.html", "--corpus", "reversed.jsonl"], 'document 1 is "p4"'),
        (["report", "model.npz", "-o", "page.html", "--group-field", "id"], "requires --corpus"),
        (["nmf", "posts.jsonl", "-k", 2, "--group-field", "id"], "requires --report"),
        (["nmf", "posts.jsonl", "-k", 2, "--report", "a.html", "--group-field", "day"], 'no field "day"'),
        (["nmf", "short.txt", "-k", 1, "--report", "a.html", "--group-field", "day"], "has no fields"),
        (["choose-k", "posts.jsonl", "--range", "3:2"], "LOW < HIGH"),
        (["choose-k", "posts.jsonl", "--range", "2:4"], "at most 0 topics"),
    ],
)
def test_errors(rankfold, posts, tmp_path, arguments, message):
    rankfold.json("nmf", posts, "-k", 2, "-o", tmp_path / "model.npz")
    (tmp_path / "short.txt").write_text("cats")
    (tmp_path / "reversed.jsonl").write_text("\n".join(posts.read_text().splitlines()[::-1]))
    assert message in rankfold.error(*arguments, cwd=tmp_path)
    assert not list(tmp_path.glob("*.html"))


@pytest.mark.parametrize(("topics", "weight"), [(5, "count"), (12, "count"), (30, "tfidf")])
def test_choose_k_finds_what_was_planted(rankfold, tmp_path, topics, weight):
    rankfold.json("generate", "--shape", "10000,20000,1000000", "--topics", topics, "-o", tmp_path / "x.npz")
    result = rankfold.json("choose-k", tmp_path / "x.npz", "--range", "2:40", "--weight", weight)
    assert abs(result["recommended"] - topics) <= 1
    assert [candidate["k"] for candidate in result["candidates"]] == list(range(2, 41))
    errors = [candidate["held_out_error"] for candidate in result["candidates"]]
    assert errors[topics - 2] < min(errors[0], errors[-1])
    assert f"k = {result['recommended']} " in result["reason"]


def test_choose_k_on_blocks_whose_scores_are_known(rankfold, tmp_path):
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.block_diag([np.ones((40, 10))] * 3, "csr"))
    result = rankfold.json("choose-k", tmp_path / "x.npz", "--range", "1:3")
    # Nine of ten equal entries predict nine tenths of the other.
    assert result["candidates"][-1] == pytest.approx(
        {"k": 3, "held_out_error": 0.01, "coherence": 1, "stability": 1, "score": 1}, abs=1e-5
    )
    assert "end of the range" in result["reason"]


def test_choose_k_says_when_there_are_no_topics(rankfold, tmp_path):
    noise = np.random.default_rng(0).random((400, 2000)) < 0.01
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_array(noise.astype(float)))
    reason = rankfold.json("choose-k", tmp_path / "x.npz", "--range", "2:8")["reason"]
    assert "no topics" in reason or "evidence is weak" in reason
