"""Record MASS's answers for the bundled and simulated data: ``python -m r_parity.record``."""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np

from mass_like.interop.r_session import run_r
from r_parity.answers import answer_of_mass
from r_parity.cases import RECORDED

PATH = Path(__file__).parents[1] / "tests" / "parity" / "mass_answers.json.gz"
ROWS = 8


def abridged(answer):
    """The answer, with the predictions of a few evenly spaced rows only."""
    rows = np.linspace(0, len(answer["class"]) - 1, ROWS).astype(int)
    return answer | {
        name: answer[name][rows] for name in ("posterior", "x", "class") if name in answer
    }


@cache
def load():
    """The recorded answers, by the names of their cases."""
    answers = json.loads(gzip.decompress(PATH.read_bytes()))["answers"]
    return {case: {q: np.array(v) for q, v in answer.items()} for case, answer in answers.items()}


def _rounded(values):
    if values.dtype.kind == "f":
        values = np.char.mod("%.14g", values).astype(float)
    return values.tolist()


def main():
    versions = run_r('paste0(R.version.string, ", MASS ", packageVersion("MASS"))').item()
    answers = {str(case): abridged(answer_of_mass(case)) for case in RECORDED}
    text = json.dumps({"made_by": versions, "answers": answers}, default=_rounded)
    PATH.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"Recorded {len(answers)} cases from {versions} in {PATH}")


if __name__ == "__main__":
    main()
