"""The figures of docs/topics.md. The corpus is JSON Lines with the fields `text` and `group`."""

from __future__ import annotations

import argparse
import gzip
import json
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
import sklearn.decomposition
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from gensim.models.nmf import Nmf
from playwright.sync_api import sync_playwright
from sklearn.metrics import normalized_mutual_info_score

PROGRAM = Path(rankfold.__file__).parent / "bin" / "rankfold"
K = 20


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def command(*arguments: object) -> Any:
    words = [str(word) for word in (PROGRAM, *arguments, "--json")]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


class Posts:
    def __init__(self, path: Path) -> None:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            records = [json.loads(line) for line in file]
        self.texts, self.groups = ([record[field] for record in records] for field in ("text", "group"))
        self.x = rankfold.TfidfVectorizer(stop_words="english", dtype=np.float32).fit_transform(self.texts)


def by_estimator(kind: Any, x: Any, seed: int) -> tuple[Any, Any]:
    estimator = kind(K, random_state=seed)
    return estimator.fit_transform(x), estimator.components_


def by_gensim(x: Any, seed: int, passes: int) -> tuple[Any, Any]:
    columns = x.T.tocsc().astype(np.float64)
    names = {column: str(column) for column in range(x.shape[1])}
    model = Nmf(columns, K, names, passes=passes, random_state=seed)
    # What get_document_topics does, for all at once: one at a time, each costs a product over every term.
    return model._solveproj(columns, model._W, v_max=np.inf).T, model._W.T


def quality(posts: Posts, seeds: int) -> None:
    """Every fit is judged alike: NMI by scikit-learn, and coherence by gensim."""
    solvers: dict[str, Callable[[int], tuple[Any, Any]]] = {
        "rankfold": lambda seed: by_estimator(rankfold.NMF, posts.x, seed),
        "scikit-learn": lambda seed: by_estimator(sklearn.decomposition.NMF, posts.x, seed),
        "gensim": lambda seed: by_gensim(posts.x, seed, 1),
        "gensim, 5 passes": lambda seed: by_gensim(posts.x, seed, 5),
    }
    tokens = [[str(column) for column in row.indices] for row in posts.x]
    judge = {"texts": tokens, "dictionary": Dictionary(tokens), "coherence": "c_npmi", "processes": 1}
    print("solver: mean (lowest to highest) of NMI, NMI of W as returned, and NPMI")
    for name, solve in solvers.items():
        scores = []
        for w, h in map(solve, range(seeds)):
            top = [[str(column) for column in np.argsort(-topic)[:10]] for topic in h]
            coherence = CoherenceModel(
                topics=top, window_size=max(map(len, tokens)) + 1, **judge
            ).get_coherence()
            mains = [(w * np.linalg.norm(h, axis=1)).argmax(axis=1), w.argmax(axis=1)]
            scores.append([*(normalized_mutual_info_score(posts.groups, main) for main in mains), coherence])
        columns = (
            f"{each.mean():.4f} ({each.min():.4f} to {each.max():.4f})" for each in np.transpose(scores)
        )
        print(f"{name}: {', '.join(columns)}", flush=True)


def sweep(posts: Posts, seeds: int) -> None:
    for seed in range(seeds):
        choice, ours = timed(rankfold.choose_k, posts.x, 2, 40, random_state=seed)
        _, theirs = timed(by_estimator, sklearn.decomposition.NMF, posts.x, seed)
        print(
            f"k = {choice.recommended} of 2 to 40 in {ours:.2f} s; one scikit-learn fit {theirs:.2f} s",
            flush=True,
        )


def planted(_: Posts, seeds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder, "planted.npz")
        for shape in ("3000,5000,200000", "10000,20000,1000000"):
            for topics in (5, 12, 30):
                found: dict[str, list[int]] = {"count": [], "tfidf": []}
                for seed in range(seeds):
                    command("generate", "--shape", shape, "--topics", topics, "--seed", seed, "-o", matrix)
                    for weight, ks in found.items():
                        ks.append(
                            command("choose-k", matrix, "--range", "2:40", "--weight", weight)["recommended"]
                        )
                print(f"{shape} with {topics} topics: {found}", flush=True)


def large_report(posts: Posts, _: int) -> None:
    """A million stretches of the posts, by the SVD, whose two poles make the largest page."""
    draws = np.random.default_rng(0)
    whole = " ".join(posts.texts)
    starts = draws.integers(len(whole), size=1_000_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        corpus, page = Path(folder, "million.jsonl"), Path(folder, "report.html")
        with corpus.open("w") as file:
            for at in starts.tolist():
                print(json.dumps({"text": whole[at : at + 400], "part": 40 * at // len(whole)}), file=file)
        seconds = command("svd", corpus, "-k", 200, "--tol", 0.01, "--report", page, "--group-field", "part")[
            "seconds"
        ]
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(page.as_uri())
        drawn = tab.evaluate(
            "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
        )
        print(
            f"{page.stat().st_size / 1e6:.2f} MB, made in {seconds['report']:.1f} s, drawn in {drawn:.0f} ms"
        )


def main() -> None:
    tasks = {"quality": quality, "sweep": sweep, "planted": planted, "report": large_report}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    posts = Posts(arguments.corpus)
    for task in arguments.tasks:
        tasks[task](posts, arguments.seeds)


if __name__ == "__main__":
    main()
