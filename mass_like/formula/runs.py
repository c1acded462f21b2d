"""Many numeric columns of a frame at once: in a wide frame, handling each costs more than a fit."""

import sys
from typing import Any, Protocol

import numpy as np
import pandas as pd

_FEW = 16
_SHORT = 2000  # rows; a column of fewer is quicker to copy than to handle alone


class Runs(Protocol):
    def numeric(self) -> np.ndarray:
        """A mask (p,) of the columns that are plain numbers."""

    def matrix(self, positions: np.ndarray) -> np.ndarray | None:
        """Those columns (n, k), with NaN for NA; None if that takes a copy that does not pay."""


class PandasRuns:
    """Reads pandas' blocks, as no public method tells whether it would copy them."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def numeric(self) -> np.ndarray:
        manager = self.frame._mgr
        arrays = (block.values for block in manager.blocks)
        plain = [type(array) is np.ndarray and array.dtype.kind in "fiu" for array in arrays]
        return np.array(plain, bool)[manager.blknos]

    def matrix(self, positions: np.ndarray) -> np.ndarray | None:
        manager = self.frame._mgr
        blocks, numbers, places = (
            manager.blocks,
            manager.blknos[positions],
            manager.blklocs[positions],
        )
        if (numbers == numbers[0]).all() and (np.diff(places) == 1).all():
            return blocks[numbers[0]].values[places[0] : places[-1] + 1].T
        if len(self.frame) > _SHORT:
            return None
        pairs = zip(numbers.tolist(), places.tolist(), strict=True)
        return np.array([blocks[number].values[place] for number, place in pairs], float).T


class PolarsRuns:
    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def numeric(self) -> np.ndarray:
        pl = sys.modules["polars"]
        plain = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8}
        plain |= {pl.UInt32, pl.UInt16, pl.UInt8}
        return np.array([type(dtype) in plain for dtype in self.frame.dtypes], bool)

    def matrix(self, positions: np.ndarray) -> np.ndarray | None:
        if len(self.frame) > _SHORT:
            return None
        # Selecting goes through the query engine, which takes longer than either of these ways.
        frame, names = self.frame.clone(), self.frame.columns
        others = np.delete(np.arange(len(names)), positions)
        if len(others) > _FEW or (np.diff(positions) < 0).any():
            columns = frame.get_columns()
            return type(frame)([columns[j] for j in positions.tolist()]).to_numpy()
        for j in others.tolist():
            frame.drop_in_place(names[j])
        return frame.to_numpy()


class ArrowRuns:
    def __init__(self, table: Any) -> None:
        self.table = table

    def numeric(self) -> np.ndarray:
        pa = sys.modules["pyarrow"]
        names = ("float64", "float32", "int64", "int32", "int16", "int8", "uint16", "uint8")
        plain = [pa.type_for_alias(name).id for name in names]
        return np.isin([kind.id for kind in self.table.schema.types], plain)

    def matrix(self, positions: np.ndarray) -> np.ndarray | None:
        if not 0 < len(self.table) <= _SHORT:
            return None
        batch = self.table.select(positions.tolist())
        if hasattr(batch, "to_batches"):
            (batch,) = batch.combine_chunks().to_batches()
        return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
