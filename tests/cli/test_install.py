"""The installed tree, moved elsewhere, and the examples built against it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    source = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("examples") / "source")
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    return source / "build"


def test_the_tree_stands_alone(prefix):
    assert str(BUILD) not in run("ldd", prefix / "bin" / "rankfold")
    assert "cpu" in run(prefix / "bin" / "rankfold", "doctor")
    assert (prefix / "share" / "doc" / "rankfold" / "NOTICE").exists()


def test_no_blas_is_brought_into_the_callers_process(prefix):
    assert not list(prefix.rglob("*blas*.so*"))


def test_examples(examples, data_dir):
    values = run(examples / "singular_values", data_dir / "newsgroups4.jsonl").split()
    assert [float(values[0]), float(values[9])] == pytest.approx([433.9269854, 118.3471847], rel=1e-5)
    topics = run(examples / "topics", data_dir / "newsgroups4.jsonl")
    assert "space nasa launch shuttle" in topics
    assert float(topics.split()[-1]) == pytest.approx(43.713, abs=5e-3)


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_pkg_config_and_strict_c(prefix, posts, tmp_path):
    (package,) = prefix.rglob("rankfold.pc")
    flags = run("pkg-config", "--cflags", "--libs", package).split()
    run("cc", "-std=c99", "-pedantic-errors", ROOT / "examples" / "singular_values.c", *flags, cwd=tmp_path)
    environment = {**os.environ, "LD_LIBRARY_PATH": str(package.parents[1])}
    done = subprocess.run([tmp_path / "a.out", posts], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:7]) == (1, "k is 10")


def test_the_manual_quotes_the_example():
    (quoted,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs" / "embedding.md").read_text(), re.DOTALL)
    assert quoted == (ROOT / "examples" / "topics.cpp").read_text()
