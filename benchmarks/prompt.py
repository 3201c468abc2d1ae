"""How soon the prompt answers."""

import subprocess
import sys
from contextlib import closing
from statistics import median

from benchmarks.timing import duration, race, seconds
from frozenrope.repl.session import Session


def start_up():
    def process(*arguments):
        return lambda: (
            subprocess.run([sys.executable, *arguments], capture_output=True, check=True).returncode
        )

    contenders = {
        "frozenrope -e": process("-m", "frozenrope", "-e", "season(2014).line"),
        "import statsmodels.api": process("-c", "import statsmodels.api"),
    }
    race("The 2014 line, whole process", contenders, runs=2)


def types():
    session = Session({})
    with closing(session.checker):
        first = seconds(lambda: session.signatures(["linear_regression"]))
        later = []
        for i in range(20):
            session.run(f"model_{i} = fit(Team.runs, on=[Team.ops], data=teams({2000 + i}))")
            later.append(seconds(lambda i=i: session.signatures([f"model_{i}.line"])))
    print(f"\n:type, first in a process: {duration(first)}")
    print(f"  after each of 20 new bindings, median: {duration(median(later))}")
