#!/usr/bin/env python3
"""Times every reader through the command line, beside scikit-learn from memory and scipy.io.mmread."""

from __future__ import annotations

import argparse
import csv
import gzip
import io
import json
import shutil
import string
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import peers
import scipy.io
import scipy.sparse
from corpora import counts, read_texts, tfidf
from sklearn.datasets import dump_svmlight_file
from timing import best_time

CYRILLIC = "абцдефгхийклмнопярстувшжыз"
TO_CYRILLIC = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
# A dense array of every term would be hundreds of times the size of the other files.
DENSE_COLUMNS = 200


def write_lines(path: Path, texts: list[str]) -> None:
    path.write_text("".join(" ".join(text.splitlines()) + "\n" for text in texts), "utf-8")


def records(texts: list[str]) -> list[dict[str, object]]:
    return [{"id": number, "text": text} for number, text in enumerate(texts)]


def write_json_lines(path: Path, texts: list[str]) -> None:
    content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records(texts)).encode()
    path.write_bytes(gzip.compress(content, 6) if path.suffix == ".gz" else content)


def write_json(path: Path, texts: list[str]) -> None:
    path.write_text(json.dumps(records(texts), ensure_ascii=False), "utf-8")


def write_table(path: Path, texts: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writerows([("id", "text"), *enumerate(texts)])


def files(texts: list[str]) -> dict[str, bytes]:
    return {f"{number // 1000:03}/{number:07}.txt": text.encode() for number, text in enumerate(texts)}


def write_folder(path: Path, texts: list[str]) -> None:
    for name, content in files(texts).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


def write_tar(path: Path, texts: list[str]) -> None:
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in files(texts).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_zip(path: Path, texts: list[str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files(texts).items():
            archive.writestr(name, content)


def write_bag_of_words(path: Path, x: scipy.sparse.csr_array) -> None:
    market = io.BytesIO()
    scipy.io.mmwrite(market, x.astype(np.int64))
    *_, sizes, entries = market.getvalue().split(b"\n", 3)
    path.write_bytes(sizes.replace(b" ", b"\n") + b"\n" + entries)


def write_svmlight(path: Path, x: scipy.sparse.csr_array) -> None:
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    dump_svmlight_file(x, np.zeros(x.shape[0]), str(path))


TEXT_WRITERS: dict[str, Callable[[Path, list[str]], None]] = {
    "posts.txt": write_lines,
    "posts.jsonl": write_json_lines,
    "posts.json": write_json,
    "posts.csv": write_table,
    "posts.tsv": write_table,
    "folder": write_folder,
    "posts.tar": write_tar,
    "posts.zip": write_zip,
    "posts.jsonl.gz": write_json_lines,
}
MATRIX_WRITERS: dict[str, Callable[[Path, list[str]], None]] = {
    "tfidf.mtx": lambda path, texts: scipy.io.mmwrite(path, tfidf(texts)),
    "counts.mtx": lambda path, texts: scipy.io.mmwrite(path, counts(texts).astype(np.int64)),
    "by-columns.mtx": lambda path, texts: scipy.io.mmwrite(path, tfidf(texts).tocsc()),
    "docword.txt": lambda path, texts: write_bag_of_words(path, counts(texts)),
    "counts.svm": lambda path, texts: write_svmlight(path, counts(texts)),
    "tfidf.npz": lambda path, texts: scipy.sparse.save_npz(path, tfidf(texts), compressed=False),
    "dense.npy": lambda path, texts: np.save(path, tfidf(texts)[:, :DENSE_COLUMNS].toarray()),
}
WRITERS = TEXT_WRITERS | MATRIX_WRITERS


@dataclass
class Run:
    read_seconds: float
    # Reading and, for text, vectorizing.
    seconds: float
    peak_bytes: int


@dataclass
class Row:
    name: str
    run: Run
    peer_seconds: float | None
    scaled: Run | None


def run_once(program: Path, path: Path) -> Run:
    # A child of this process would be charged with this process's memory, so GNU time starts it.
    command = ["time", "--format=%M", str(program), "vectorize", str(path), "--json", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds = json.loads(done.stdout)["seconds"]
    return Run(seconds["read"], seconds["read"] + seconds.get("vectorize", 0), 1024 * int(done.stderr))


def best_run(program: Path, path: Path, runs: int) -> Run:
    return min((run_once(program, path) for _ in range(runs)), key=lambda run: run.seconds)


def measure(name: str, texts: list[str], peer_seconds: float | None, arguments: argparse.Namespace) -> Row:
    scaled = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        WRITERS[name](path, texts)
        run = best_run(arguments.program, path, 10)
        if path.suffix == ".mtx":
            peer_seconds = best_time(partial(scipy.io.mmread, path))[0]
        if arguments.scale > 1:
            WRITERS[name](path, texts * arguments.scale)
            scaled = best_run(arguments.program, path, 3)
    return Row(name, run, peer_seconds, scaled)


def describe(row: Row) -> str:
    run = row.run
    line = (
        f"{row.name:15}{1000 * run.read_seconds:9.1f}{1000 * run.seconds:10.1f}{run.peak_bytes / 2**20:10.0f}"
    )
    line += (
        f"{1000 * row.peer_seconds:9.1f}{row.peer_seconds / run.seconds:8.1f}x"
        if row.peer_seconds
        else " " * 18
    )
    if row.scaled:
        line += f"{row.scaled.seconds / run.seconds:12.1f}x{row.scaled.peak_bytes / run.peak_bytes:14.1f}x"
    return line.rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with a text field, plain or gzipped")
    parser.add_argument("--inputs", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--cyrillic", action="store_true", help="replace each Latin letter by a Cyrillic one")
    parser.add_argument("--scale", type=int, default=10, help="also time this many copies; 1 skips that")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).parents[1] / "build" / "bin" / "rankfold"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if shutil.which("time") is None:
        parser.error("peak memory is measured by GNU time; install the package time")

    texts = read_texts(arguments.corpus)
    if arguments.cyrillic:
        texts = [text.translate(TO_CYRILLIC) for text in texts]
    has_text = any(name in TEXT_WRITERS for name in arguments.inputs)
    scikit_learn = best_time(lambda: peers.scikit_learn_tfidf(texts))[0] if has_text else None
    if not arguments.json:
        print("input            read ms  total ms  peak MiB  peer ms  speed-up  scaled time  scaled memory")
    for name in arguments.inputs:
        row = measure(name, texts, scikit_learn if name in TEXT_WRITERS else None, arguments)
        print(json.dumps(asdict(row)) if arguments.json else describe(row), flush=True)


if __name__ == "__main__":
    main()
