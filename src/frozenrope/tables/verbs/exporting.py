"""A frame's columns, as pandas holds them."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from frozenrope.core import FrozenropeError
from frozenrope.tables.rows import fits_a_float

if TYPE_CHECKING:
    import pandas as pd


def pandas_frame(frame: pl.DataFrame) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError:
        raise FrozenropeError("to_pandas needs pandas: pip install pandas") from None

    # pyarrow makes no Python object for each cell of text, and takes the columns in parallel.
    plain = [cells for cells in frame if cells.dtype in (pl.String, pl.Float64)]
    converted = pl.DataFrame(plain).to_pandas() if find_spec("pyarrow") else pd.DataFrame()

    def column(cells: pl.Series) -> object:
        if isinstance(cells.dtype, pl.Enum):
            codes = cells.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
            return pd.Categorical.from_codes(codes, pd.Index(list(cells.dtype.categories)), True)
        if zone := getattr(cells.dtype, "time_zone", None):
            return pd.Series(cells.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)
        if cells.dtype.is_integer() and cells.has_nulls() and not fits_a_float(cells):
            return pd.array(cells.to_list())
        if cells.dtype == pl.Int128:
            return np.array(cells.to_list(), object)
        return converted[cells.name] if cells.name in converted else cells.to_numpy(writable=True)

    return pd.DataFrame({cells.name: column(cells) for cells in frame}, copy=False)
