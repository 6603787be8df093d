"""The `rankfold` command. It is outside the package, so that starting it does not import scikit-learn."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "rankfold", "bin", "rankfold")
    os.execv(program, ["rankfold", *sys.argv[1:]])
