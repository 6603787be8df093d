#!/usr/bin/env python3
"""Builds the libFuzzer targets with Clang and runs them side by side. It fails if any finds something."""

import argparse
import gzip
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import scipy.sparse

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "cli" / "fixtures"
SHARDS = FIXTURES / "version-1.shards"
SMALL = np.array([[1, 0, 2], [0, 3, 0]])


def saved(save, value):
    file = io.BytesIO()
    save(file, value)
    return file.getvalue()


def members_of(npz):
    """In the form that fuzz_readers.cpp zips again."""
    with zipfile.ZipFile(io.BytesIO(npz)) as archive:
        return b"\n--member--\n".join(
            f"{name}\n".encode() + archive.read(name) for name in archive.namelist()
        )


def write_tar(file, links):
    with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        text = tarfile.TarInfo("c/d/a.txt")
        text.size = 4
        archive.addfile(text, io.BytesIO(b"cats"))
        for name, target in links.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)


def write_zip(file, names):
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, "cats")


def seeds():
    table = b'Title,,\r\n\r\nid, Text ,n\r\n1,"a, ""b""\nc",2\r\n,,\r\n2,NA,3\r\n3,"x" y,4\r\n'
    records = b'{"id": 1, "text": "a\\n\\"b\\u00e9"}\n{"id": "x", "text": null, "n": [1.5, {}]}\n'
    banner = b"%%MatrixMarket matrix "
    return {
        "csv": [table, b"sep=;\n" + table.replace(b",", b";"), b'body\na, b\n\n""\n', gzip.compress(table)],
        "tsv": [table.replace(b",", b"\t")],
        "jsonl": [records],
        "json": [records, b'[{"body": "a"},\n "b\\\\", null]', b'{"a": "b", "data": [1]}'],
        "tar": [
            saved(write_tar, {"c/e": "d", "c/b": "d/a.txt", "c/d/up": ".."}),
            saved(write_zip, ["c/a", "c/é"]),
        ],
        "mtx": [
            banner + b"coordinate real general\n% note\n2 3 2\n2 1 +1.5e3\n1 3 2\n",
            banner + b"coordinate pattern symmetric\r\n2 2 2\r\n2 1\r\n1 1\r\n",
            banner + b"array integer skew-symmetric\n3 3\n1\n2\n3\n",
            banner + b"array real general\n1 2\n1\n2\n",
        ],
        "uci": [b"3  \n4\n3\n1 2 1\n1 1 5\n3 4 2\n"],
        "svm": [b"# Column indices are one-based\n1 qid:2 3:1.5 1:2 # note\n-1\n", b"1,2 0:1 4:2\n 1:1\n"],
        "npy": [
            saved(np.save, SMALL.astype(kind, order=order)) for kind in ("f4", ">i2", "?") for order in "CF"
        ],
        "npz": [
            members_of(saved(scipy.sparse.save_npz, scipy.sparse.coo_array(SMALL).asformat(form)))
            for form in ("csr", "csc", "coo")
        ],
        "model": [members_of(path.read_bytes()) for path in FIXTURES.glob("*.npz")],
        "shards": [members_of((SHARDS / "rankfold-shards.npz").read_bytes())],
    }


def start(build, target, samples, seconds):
    corpus = build / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (corpus / f"seed-{number}").write_bytes(sample)
    options = [
        f"-max_total_time={seconds}",
        "-timeout=120",
        "-rss_limit_mb=4096",
        f"-artifact_prefix={build}/{target}-",
    ]
    environment = {**os.environ, "RANKFOLD_FUZZ_TARGET": target, "OMP_NUM_THREADS": "1"}
    with open(build / f"{target}.log", "w") as log:
        return subprocess.Popen(
            [build / "fuzz_readers", *options, corpus], cwd=build / "shards", env=environment, stderr=log
        )


def main():
    samples = seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(samples)} (default: all)")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build" / "fuzz")
    parser.add_argument("--compiler", default="clang++-14")
    given = parser.parse_args()
    if unknown := set(given.targets) - set(samples):
        parser.error(f"no target {', '.join(unknown)}")

    compilers = [
        f"-DCMAKE_CXX_COMPILER={given.compiler}",
        f"-DCMAKE_C_COMPILER={given.compiler.replace('++', '')}",
    ]
    subprocess.run(["cmake", "-S", HERE, "-B", given.build, "-G", "Ninja", *compilers], check=True)
    subprocess.run(["cmake", "--build", given.build], check=True)
    shutil.rmtree(given.build / "shards", ignore_errors=True)
    shutil.copytree(SHARDS, given.build / "shards")
    runs = {
        name: start(given.build.resolve(), name, samples[name], given.seconds)
        for name in given.targets or samples
    }
    for name, run in runs.items():
        log = given.build / f"{name}.log"
        done = run.wait() == 0 and re.search(r"Done .*", log.read_text(errors="replace"))
        print(f"{name:6} {done[0] if done else f'FAILED: see {log}'}")
    return int(any(run.returncode != 0 for run in runs.values()))


if __name__ == "__main__":
    sys.exit(main())
