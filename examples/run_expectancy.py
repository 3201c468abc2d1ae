"""The runs to expect from each state of bases and outs, and what each kind of hit adds to them.

Usage: python run_expectancy.py FILE, where the file is the output of `cwevent -n -f 0-96`.
"""

import sys

from frozenrope import FrozenropeError, Plot, bars, column, from_frame, read_table

half_inning, order = ["GAME_ID", "INN_CT", "BAT_HOME_ID"], "EVENT_ID"
first, second, third = (~column(f"BASE{n}_RUN_ID").is_missing() for n in (1, 2, 3))
batter, *runners = (column(f"{who}_DEST_ID") > 3 for who in ("BAT", "RUN1", "RUN2", "RUN3"))

bases = (100 * first + 20 * second + 3 * third).named("bases")  # 103 is first and third
runs = sum(runners, 1 * batter)
runs_before = runs.cumulative(by=half_inning, order=order) - runs
runs_to_come = runs.total().over(half_inning) - runs_before

# A half-inning that ends the game early says too little of what was still to come.
is_whole = column("EVENT_OUTS_CT").total().over(half_inning).eq(3)
expectancy = runs_to_come.average().where(is_whole).named("expectancy")

before = expectancy.over(bases, "OUTS_CT")
after = before.lag(-1, by=half_inning, order=order).or_else(0)
run_value = (after - before + runs).average().named("run value")

HITS = from_frame({"EVENT_CD": [20, 21, 22, 23], "hit": ["single", "double", "triple", "home run"]})


def study(path: str) -> Plot:
    events = read_table(path)
    print(events.pivot(expectancy, rows=bases, columns="OUTS_CT"))
    values = HITS.lookup(events.summarise(run_value, by="EVENT_CD"), on="EVENT_CD")
    return bars("hit", "run value", values)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
