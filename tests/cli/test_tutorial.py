import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import sklearn.datasets

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_tutorial_and_the_reference_run(rankfold, data_dir, tmp_path, monkeypatch):
    # In place of the download.
    records = [json.loads(line) for line in (data_dir / "newsgroups4.jsonl").read_text().splitlines()]
    posts = SimpleNamespace(
        filenames=[record["id"] for record in records], data=[record["text"] for record in records]
    )
    monkeypatch.setattr(sklearn.datasets, "fetch_20newsgroups", lambda **_: posts)
    monkeypatch.chdir(tmp_path)
    exec(*blocks("tutorial.md", "python"), {})

    steps = "".join(blocks("tutorial.md", "console")).split("$ rankfold ")[1:]
    assert len(steps) > 10
    for command, *quoted in map(str.splitlines, steps):
        done = rankfold.run(*shlex.split(command))
        assert (done.returncode, done.stderr) == (0, ""), command
        for line in quoted:
            assert " ".join(line.split()) in " ".join(done.stdout.split()), command

    exec(*blocks("topics.md", "python"), {})
    assert "bobbe" in Path("posts.html").read_text()
