import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import TEXTS
from rankfold import NMF, TfidfVectorizer, TruncatedSVD, choose_k, load
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr


@pytest.fixture
def vectorized():
    vectorizer = TfidfVectorizer(stop_words="english")
    return vectorizer, vectorizer.fit_transform(TEXTS)


@pytest.mark.parametrize("kind", ["nmf", "svd"])
def test_a_loaded_model_answers_as_the_command_line_does(rankfold, posts, tmp_path, kind):
    path = tmp_path / "model.npz"
    rankfold.json(kind, posts, "-k", 3, "-o", path, "--report", tmp_path / "theirs.html")
    model = pickle.loads(pickle.dumps(load(path)))
    for ours, theirs in zip(model.topics(), rankfold.json("topics", path)["topics"], strict=True):
        assert (ours.share, ours.coherence, ours.documents) == (
            theirs["share"],
            theirs["coherence"],
            theirs["documents"],
        )
        assert [term.name for term in ours.opposite_terms] == theirs.get("opposite_terms", [])
        assert ours.top_documents == [tuple(entry.values()) for entry in theirs["top_documents"]]
    for ours, arguments in [
        (model.similar("cats nap"), ["cats nap"]),
        (model.similar(document="p1", count=2), ["--document", "p1", "--top", 2]),
        (model.similar_terms("Cats", among=4), ["--term", "cats", "--among", 4]),
    ]:
        assert ours == [
            tuple(match.values()) for match in rankfold.json("similar", path, *arguments)["matches"]
        ]
    model.report(TEXTS, title=posts.name).save(tmp_path / "ours.html")
    assert (tmp_path / "ours.html").read_text() == (tmp_path / "theirs.html").read_text()


@pytest.mark.parametrize("kind", [NMF, TruncatedSVD])
def test_an_estimator_becomes_a_model(rankfold, vectorized, tmp_path, kind):
    vectorizer, x = vectorized
    estimator = kind(2).fit(x)
    assert estimator.to_model().topics()[0].coherence is None
    model = estimator.to_model(vectorizer.get_feature_names_out(), x)
    assert {match.place for match in model.similar(vectorizer.transform(["orbit"]), count=2)} == {1, 4}
    assert [match.name for match in model.similar(document=1, count=1)] == ["4"]
    model.save(tmp_path / "model.npz")
    saved = rankfold.json("topics", tmp_path / "model.npz")["topics"]
    assert [topic["terms"] for topic in saved] == model.top_terms()
    assert [topic["coherence"] for topic in saved] == [topic.coherence for topic in model.topics()]


def test_groups_may_be_a_column_of_dates(vectorized):
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-03", None, "2020-01-01", "2020-01-03"]))
    page = NMF(2).fit(vectorized[1]).to_model().report(groups=days).html
    assert '"dated":true' in page and '"name":"2020-01-02"' in page


def test_only_a_fitted_estimator_shows_a_report(vectorized):
    assert "<iframe" not in NMF(2)._repr_html_() + NMF(2)._repr_mimebundle_()["text/html"]
    fitted = NMF(2).fit(vectorized[1])
    assert fitted._repr_mimebundle_()["text/html"] == fitted._repr_html_() == fitted.to_model()._repr_html_()
    assert "<iframe" not in estimator_html_repr(make_pipeline(vectorized[0], fitted))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit, x: fit.to_model(["a", "b"]), "2 terms for"),
        (lambda fit, x: fit.to_model(X=x[:, :3]), "3 columns"),
        (lambda fit, x: fit.to_model(X=x[:3]), "had 5 rows"),
        (lambda fit, x: choose_k(TEXTS), "takes a matrix"),
        (lambda fit, x: fit.to_model().report(TEXTS[:2]), "it has 2 documents"),
        (lambda fit, x: fit.to_model().report(groups=[]), "0 groups for 5 documents"),
        (lambda fit, x: fit.to_model().similar("cats"), "no vocabulary"),
        (lambda fit, x: fit.to_model().similar(x), "one document"),
        (lambda fit, x: fit.to_model().similar(x[0], count=0), "count is 0"),
        (lambda fit, x: choose_k(-x, 1, 2), "not negative"),
    ],
)
def test_errors(vectorized, call, message):
    with pytest.raises(ValueError, match=message):
        call(NMF(2).fit(vectorized[1]), vectorized[1])


def test_choose_k_is_the_command_lines(rankfold, data_dir):
    corpus = data_dir / "newsgroups4.jsonl"
    texts = [json.loads(line)["text"] for line in corpus.read_text().splitlines()]
    ours = choose_k(TfidfVectorizer(stop_words="english").fit_transform(texts), 2, 6, random_state=3)
    theirs = rankfold.json("choose-k", corpus, "--range", "2:6", "--seed", 3)
    assert (ours.recommended, ours.reason) == (
        theirs["recommended"],
        theirs["reason"],
    )
    for name in ("k", "held_out_error", "coherence", "stability", "score"):
        np.testing.assert_allclose(
            getattr(ours, name), [row[name] for row in theirs["candidates"]], rtol=1e-5
        )
    assert ours.reason in ours._repr_html_()
