"""Test selection with coverage contexts from a project's own suite, on the edits of `score.py tests`.

    python3 coverage_selection.py [--python PYTHON]

The suite runs once, on the unedited code, in a fresh environment. Each edit is then checked with that coverage and
`--coverage-rev HEAD`. Exits with 1 unless every edit is safe, at no more than 1.5 times the ideal share.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import corpus
import product
import score

MOST_OVER_IDEAL = 1.5
SUITE_NEEDS = ("pytest<9", "pytest-cov", "asgiref", "greenlet", "python-dotenv")


def environment(folder: Path, repo: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-e", repo, *SUITE_NEEDS], check=True, capture_output=True)
    return python


def measure(python: Path, repo: Path, data: Path) -> None:
    """A failing test still ran, so only a missing file is an error."""
    variables = {"COVERAGE_FILE": str(data), "COVERAGE_CORE": "ctrace", "PYTHONDONTWRITEBYTECODE": "1"}
    options = ["-q", "-p", "no:cacheprovider", "--cov=flask", "--cov-context=test", "--cov-report="]
    environ = os.environ | variables | {"PYTHONPATH": str(repo / "src")}
    done = subprocess.run([python, "-m", "pytest", *options], cwd=repo, env=environ, capture_output=True, text=True)
    if not data.exists():
        sys.exit(f"The suite wrote no coverage:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", type=Path, help="an interpreter that already has what the suite needs")
    args = parser.parse_args()
    truth = json.loads((score.TRUTH / "flask.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        repo, data = corpus.scratch(truth["spec"], work), work / "contexts.db"
        measure(args.python.absolute() if args.python else environment(work / "venv", repo), repo, data)

        def select(repo: Path) -> list[str]:
            report = product.answer(repo, "check", "--base", "HEAD", "--coverage", str(data), "--coverage-rev", "HEAD")
            return [test["id"] for test in report["tests"]]

        score.select = select  # the same edits and the same scoring, with another way to select
        figures = score.tests(truth, repo)
    figures["over_ideal"] = figures["selected"] / figures["ideal"]
    print(f"{'flask':18}{score.show(figures)}")
    return int(figures["safe"] < 1 or figures["over_ideal"] > MOST_OVER_IDEAL)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except product.ProductError as error:
        sys.exit(str(error))
