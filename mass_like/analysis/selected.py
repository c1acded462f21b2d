"""An lda fit that remembers how its variables were chosen, so that it can be judged fairly."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ..core.columns import Array, Columns
from ..core.subsets import some_columns
from ..core.wilks import Forward
from ..data.matrix import MatrixDesign
from ..errors import MassLikeError
from ..models.fitter import ROW_OPTIONS
from ..models.linear import LinearFit
from ..models.training import Training


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SelectedFit(LinearFit):
    """What ``stepwise(...).fit`` is. ``candidates`` has the same rows, with every column."""

    candidates: Training
    selection: Forward

    @classmethod
    def of(cls, fit: LinearFit, candidates: Training, selection: Forward) -> Self:
        parts = {field.name: getattr(fit, field.name) for field in fields(fit)}
        return cls(**parts, candidates=candidates, selection=selection)

    def update(self, formula: str | None = None, **options: Any) -> Any:
        """As for any fit. With the same variables and rows, the selection is remembered."""
        fit = super().update(formula, **options)
        if formula or options.keys() & {"CV", "x", "data", "grouping", *ROW_OPTIONS}:
            return fit
        fit = replace(fit, training=replace(fit.training, design=self.training.design))
        return self.of(fit, self.candidates, self.selection)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"candidates": self.candidates.without_rows()}


@dataclass(frozen=True, eq=False)
class NarrowedMatrix(MatrixDesign):
    """The columns ``kept`` of a matrix. New data may have just these, or all of ``whole``."""

    whole: MatrixDesign
    kept: Array

    def parts(self, data: Any) -> tuple[list[Array], Any]:
        try:
            return super().parts(data)
        except MassLikeError:
            with suppress(MassLikeError):
                parts, index = self.whole.parts(data)
                return list(some_columns(Columns.of(parts), self.kept).parts), index
            raise
