"""Racing R, which takes part only if it is found, with its packages."""

import shutil
import subprocess
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import duration, seconds

SCRIPT = """
suppressMessages({{library(lme4); library(mgcv); rows <- read.csv("{path}"); {before}}})
taken <- system.time(found <- {call})[["elapsed"]]
cat(taken, if (inherits(found, "merMod")) fixef(found)
  else if (inherits(found, "data.frame")) c(found$estimate, found$std.error))
"""


def against_r(title, ours, table, call, before="", figures=lambda model: model.coefficients):
    taken = median(seconds(ours) for _ in range(3))
    print(f"\n{title}, {len(table):,} rows\n  {'frozenrope':<34}{duration(taken):>10}")
    with TemporaryDirectory() as folder:
        table.to_polars().write_csv(path := f"{folder}/rows.csv")
        command = ["Rscript", "-e", SCRIPT.format(path=path, before=before, call=call)]
        done = shutil.which("Rscript") and subprocess.run(command, capture_output=True, text=True)
    if not done or done.returncode:
        print("  Rscript or one of its packages was not found")
        return
    theirs, *found = map(float, done.stdout.split())
    if found:  # two smooths have unlike bases; the tests hold ours to its held-out loss
        np.testing.assert_allclose(figures(ours()), found, rtol=1e-3)
    print(f"  {call.partition('(')[0]:<34}{duration(theirs):>10}{theirs / taken:>9.2f}x")
