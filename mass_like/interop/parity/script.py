"""R code that is both run and shown to the user, with the data that it reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..r_session import run_r


@dataclass(frozen=True, eq=False)
class Script:
    code: str
    variables: Mapping[str, Any]

    def then(self, *lines: str) -> "Script":
        return Script("\n".join([self.code, *lines]), self.variables)

    def run(self, result: str) -> Any:
        """The value of ``result`` after the code."""
        return run_r(f"{self.code}\n{result}", **self.variables)
