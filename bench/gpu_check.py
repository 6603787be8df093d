#!/usr/bin/env python3
"""Checks and times the CUDA back end on a GPU, from an unpacked bundle, in under eight minutes."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parents[1]
BUDGET_SECONDS = 460
SANITIZED_TESTS = (
    "*Conformance.*/gpu:GpuArrays.*/gpu:Nmf.ReachesA*/gpu:Svd.ReportsTrue*/gpu:"
    "-*Shared*Threads*:*SmallProblems*"
)
# Each tuning variable, its values other than the default, and the benchmarks that it can change.
TUNINGS = [
    ("RANKFOLD_CUDA_SPMM", ["alg1", "alg3", "own"], "multiply"),
    ("RANKFOLD_CUDA_PIECE", ["256", "4096"], "update/hals"),
    ("RANKFOLD_CUDA_STAGING", ["none", "32M"], "upload|download"),
    ("RANKFOLD_CUDA_NMF", ["unfused"], "update/hals"),
]


@dataclass
class Step:
    name: str
    command: list[str]
    limit_seconds: float
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Outcome:
    name: str
    status: str
    seconds: float = 0
    # What the step printed, parsed if it was JSON.
    result: Any = None
    output: str = ""


def plan(shape: str) -> list[Step]:
    rankfold, tests = "bin/rankfold", "bin/unit_tests"
    small, large = "data/newsgroups4.jsonl", "data/newsgroups20.jsonl.gz"
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"

    def benchmark(name: str, pattern: str, limit: float, **tuning: str) -> Step:
        flags = [f"--benchmark_filter={pattern}", "--benchmark_format=json", "--benchmark_min_time=0.1"]
        settings = {"RANKFOLD_BENCH_DEVICE": "cuda", "RANKFOLD_BENCH_DOCUMENTS": "100000", **tuning}
        return Step(name, ["bin/kernels_benchmark", *flags], limit, settings)

    def sanitize(tool: str, *options: str) -> Step:
        command = [sanitizer, "--tool", tool, "--error-exitcode", "1", *options]
        return Step(tool, [*command, tests, f"--gtest_filter=Gpu.*:{SANITIZED_TESTS}", "--gtest_brief=1"], 60)

    def compare(name: str, *problems: str) -> Step:
        return Step(name, [sys.executable, "bench/compare.py", "--json", "--device", "cuda", *problems], 90)

    return [
        Step("doctor", [rankfold, "doctor", "--json"], 30),
        Step("tests", [tests, "--gtest_filter=Gpu.*:*/gpu", "--gtest_brief=1"], 120),
        Step("verify", [rankfold, "verify", small, "-k", "10", "--device", "cuda", "--json"], 30),
        *(
            Step(f"{name}-data", [sys.executable, "bench/gpu_data.py", name], 40)
            for name in ("cupy", "torch")
            if importlib.util.find_spec(name)
        ),
        sanitize("memcheck"),
        # Only our own kernels: NVIDIA's would use up the time.
        sanitize("racecheck", "--kernel-name", "kns=rankfold"),
        benchmark("benchmarks", ".", 90),
        Step("phases", [rankfold, "bench", "--shape", shape, "-k", "100", "--device", "cuda", "--json"], 60),
        compare("peers-small", "--svd", f"{large}:20", "--nmf", f"{large}:20"),
        compare("peers-large", "--svd", f"{shape}:100", "--nmf", f"{shape}:64"),
        *(
            benchmark(f"{variable}={value}", pattern, 30, **{variable: value})
            for variable, values, pattern in TUNINGS
            for value in values
        ),
    ]


def run(step: Step, seconds_left: float) -> Outcome:
    if seconds_left <= 0:
        return Outcome(step.name, "no time left")
    environment = {
        **os.environ,
        "RANKFOLD_REQUIRE_GPU": "1",
        "RANKFOLD_DATA_DIR": "data",
        "PYTHONPATH": "python",
        **step.environment,
    }
    start = time.monotonic()
    try:
        done = subprocess.run(
            step.command,
            cwd=BUNDLE,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=min(step.limit_seconds, seconds_left),
        )
    except subprocess.TimeoutExpired as late:
        return Outcome(
            step.name, "timed out", late.timeout, None, (late.stdout or b"").decode(errors="replace")[-8000:]
        )
    except OSError as missing:
        return Outcome(step.name, "failed", 0, None, str(missing))
    passed = done.returncode == 0 and not re.search(r"\[ +SKIPPED +\]", done.stdout)
    outcome = Outcome(step.name, "passed" if passed else "failed", time.monotonic() - start)
    try:
        outcome.result, outcome.output = json.loads(done.stdout), done.stderr[-8000:]
    except ValueError:
        outcome.output = (done.stdout + done.stderr)[-8000:]
    return outcome


def figures(outcome: Outcome) -> list[str]:
    result = outcome.result or {}
    lines = [f"{device['name']}: {device['detail']}" for device in result.get("devices", [])]
    lines += [
        f"{row['name'].removesuffix('/real_time')}: {row['real_time']:.2f} ms"
        for row in result.get("benchmarks", [])
    ]
    lines += [
        "{task}, {solver} {setting}: {seconds:.3f} s, {accuracy:.4g} {failure}".format(**row)
        for row in result.get("rows", [])
    ]
    lines += [
        f"{run['solver']}, {run['iterations']} iterations: {run['seconds']}" for run in result.get("runs", [])
    ]
    return lines if outcome.status == "passed" else outcome.output.strip().splitlines()[-6:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--only", default="", help="a regular expression for the names of the steps to run")
    parser.add_argument("--shape", default="nytimes", help="of the large corpus, such as pubmed")
    arguments = parser.parse_args()

    deadline = time.monotonic() + BUDGET_SECONDS
    outcomes: list[Outcome] = []
    for step in plan(arguments.shape):
        if not re.search(arguments.only, step.name):
            continue
        outcomes.append(run(step, deadline - time.monotonic()))
        print(f"{step.name}: {outcomes[-1].status}", *figures(outcomes[-1]), sep="\n    ", flush=True)
        # After every step, so that a run that is cut short still leaves its results.
        report = {
            "commit": (BUNDLE / "COMMIT").read_text().strip(),
            "steps": [asdict(done) for done in outcomes],
        }
        arguments.output.write_text(json.dumps(report, indent=1))

    print(f"\n{'step':<28}{'status':<14}seconds")
    for outcome in outcomes:
        print(f"{outcome.name:<28}{outcome.status:<14}{outcome.seconds:7.1f}")
    return 0 if outcomes and all(outcome.status == "passed" for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
