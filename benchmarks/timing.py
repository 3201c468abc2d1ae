"""Racing contenders on one job."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import numpy as np

SETTLE = 0.2  # seconds for one library's idle threads to stop spinning, before the next one's turn


def race(
    title: str,
    contenders: Mapping[str, Callable[[], object]],
    runs: int,
    rtol: float | None = 1e-8,
    rounds: int = 3,
    settle: float = SETTLE,
) -> None:
    """Check that all agree with the first, which is ours; then print medians and their ratios."""
    if rtol is not None:
        _require_agreement(contenders, rtol)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):  # taking turns spreads the machine's moods over all of them
        for name, run in contenders.items():
            time.sleep(settle)
            times[name] += [seconds(run) for _ in range(runs)]
    medians = {name: median(each) for name, each in times.items()}
    print(f"\n{title}")
    for name, each in medians.items():
        print(f"  {name:<34}{duration(each):>10}{each / next(iter(medians.values())):>9.2f}x")


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def duration(taken: float) -> str:
    scale, unit = (1, "s") if taken >= 1 else (1e3, "ms") if taken >= 1e-3 else (1e6, "us")
    return f"{taken * scale:.3g} {unit}"


def _require_agreement(contenders: Mapping[str, Callable[[], object]], rtol: float) -> None:
    ours, *others = (np.asarray(run(), float) for run in contenders.values())
    for name, theirs in zip(list(contenders)[1:], others, strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=rtol, err_msg=f"{name} disagrees")


def reference(name: str) -> Path | None:
    """One of the real files that can't be shipped, if the folder of them is named."""
    folder = os.environ.get("FROZENROPE_REFERENCE_DATA")
    if not folder:
        print(f"\nSkipped: this job needs {name}, under FROZENROPE_REFERENCE_DATA.")
    return Path(folder) / name if folder else None
