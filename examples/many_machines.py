"""One fit from many machines: summarise each Dask partition where it lies, and add the summaries.

It needs Dask: pip install "dask[dataframe,distributed]"
"""

# Dask is only partly typed.
# mypy: allow-untyped-calls, implicit-reexport

import dask.dataframe as dd
import pandas as pd
from dask.distributed import Client

from frozenrope import Batter, Moments, batters

PREDICTORS, RESPONSE = ["hits", "home runs", "walks"], "runs"


def summary(partition: pd.DataFrame) -> Moments:
    return Moments.of(partition[PREDICTORS], partition[RESPONSE])


if __name__ == "__main__":
    stats = Batter.hits, Batter.home_runs, Batter.walks, Batter.runs
    whole = batters(1955, 2025).select(*stats).to_pandas()
    partitions = dd.from_pandas(whole, npartitions=8).to_delayed()  # or dd.read_parquet(...)

    # For a real cluster, give the scheduler's address instead.
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None) as client:
        summaries = client.gather(client.map(summary, client.compute(partitions)))

    merged = sum(summaries, Moments())
    print(merged.fit())
    print("The same as in one process:", merged == summary(whole))
