"""The laws of tables once more, slowly, on lists of dictionaries. It uses none of the library.

A row may have "stints", a list of the rows that it is the sum of. A stat is a function from a list
of rows to a list of values, and a fold is one from a list of rows to a value.
"""

import statistics
from itertools import groupby

import numpy as np

PLACES = ("team", "league")


class Refused(Exception):
    pass


def key_of(row, key):
    if key in PLACES and any(stint[key] != row[key] for stint in row.get("stints", ())):
        raise Refused
    return row[key]


def groups(rows, key):
    keyed = sorted(((key_of(row, key), i) for i, row in enumerate(rows)))
    return {k: [rows[i] for _, i in each] for k, each in groupby(keyed, lambda pair: pair[0])}


def as_stints(rows):
    return [{**row, **stint, "stints": []} for row in rows for stint in row.get("stints") or [{}]]


def known(rows, name):
    return [row[name] for row in rows if row[name] is not None]


def unless_empty(function, least=1):
    return lambda values: function(values) if len(values) >= least else None


def total(rows, name):
    return None if any(row[name] is None for row in rows) else sum(row[name] for row in rows)


def pooled(rows, _):
    both = [row for row in rows if None not in (row["x"], row["y"])]
    return total(both, "y") / total(both, "x") if total(both, "x") else None


SUMS = {"total": total, "pooled": pooled, "count": lambda rows, _: len(rows)}
OF_VALUES = {
    "average": unless_empty(statistics.fmean),
    "median": unless_empty(statistics.median),
    "min": unless_empty(min),
    "max": unless_empty(max),
    "distinct": lambda values: len(set(values)),
    "standard_deviation": unless_empty(statistics.stdev, 2),
}


def fold(rows, kind, name, only=None):
    """A fold of one column, of only the rows at a place if one is given."""
    if only and kind in SUMS:
        rows = [row for row in as_stints(rows) if row[only[0]] == only[1]]
    elif only:
        place, value = only
        for row in rows:
            if any((s[place] == value) != (row[place] == value) for s in row.get("stints", ())):
                raise Refused
        rows = [row for row in rows if row[place] == value]
    return SUMS[kind](rows, name) if kind in SUMS else OF_VALUES[kind](known(rows, name))


def summarise(rows, kind, name, key):
    rows = as_stints(rows) if kind in SUMS and key in PLACES else rows
    return {k: fold(each, kind, name) for k, each in groups(rows, key).items()}


def total_by(rows, *keys):
    rows = as_stints(rows) if set(keys) & set(PLACES) else rows
    found = {}
    for row in rows:
        found.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [
        {
            **{
                name: "/".join(dict.fromkeys("/".join(known(own, name)).split("/")))
                for name in PLACES
            },
            **dict(zip(keys, key, strict=True)),
            "year": min(known(own, "year")),
            "x": total(own, "x"),
            "y": total(own, "y"),
        }
        for key, own in found.items()
    ]


def over(rows, kind, name, key):
    figures = summarise(rows, kind, name, key)
    return [figures[key_of(row, key)] for row in rows]


def lag(rows, name, n):
    earlier = {(row["who"], row["year"]): row[name] for row in rows}
    if len(earlier) < len(rows):
        raise Refused
    return [earlier.get((row["who"], row["year"] - n)) for row in rows]


def so_far(rows, row):
    return [each for each in rows if each["who"] == row["who"] and each["year"] <= row["year"]]


def cumulative(rows, name):
    return [total(so_far(rows, row), name) for row in rows]


def running(rows, kind, name):
    return [fold(so_far(rows, row), kind, name) for row in rows]


def rolling(rows, kind, name, n):
    lag(rows, name, 1)  # which refuses ties
    windows = (sorted(so_far(rows, row), key=lambda each: each["year"])[-n:] for row in rows)
    return [fold(each, kind, name) if len(each) == n else None for each in windows]


def peers(rows, row, key):
    return [each for each in rows if key_of(each, key) == key_of(row, key)]


def rank(rows, name, key):
    return [1 + sum(each[name] > row[name] for each in peers(rows, row, key)) for row in rows]


def percentile(rows, name, key):
    below = [[e[name] < row[name] for e in peers(rows, row, key) if e is not row] for row in rows]
    return [100 * sum(each) / len(each) if each else None for each in below]


def row_number(rows, name, key):
    ranked = (sorted(peers(rows, row, key), key=lambda each: each[name]) for row in rows)
    return [1 + [*map(id, own)].index(id(row)) for row, own in zip(rows, ranked, strict=True)]


def top_per(rows, n, name, key):
    ranked = (sorted(own, key=lambda row: -row[name]) for own in groups(rows, key).values())
    return [row for own in ranked for row in own[:n]]


def pivot(rows, kind, name, key):
    """Each year's figure for each value of a key."""
    years = {y: summarise(own, kind, name, key) for y, own in groups(rows, "year").items()}
    keys = sorted({each for figures in years.values() for each in figures})
    blank = 0 if kind in ("count", "distinct") else None
    return [[year, *(figures.get(k, blank) for k in keys)] for year, figures in years.items()]


def design(rows, terms):
    """The complete rows, their predictors and their response."""
    rows = [row for row in rows if None not in (row[name] for name in ("y", *terms))]
    x = np.array([[1, *(row[name] for name in terms)] for row in rows], float)
    if len(rows) <= len(terms) or np.linalg.matrix_rank(x, 1e-8) <= len(terms):
        raise Refused
    return rows, x, np.array([row["y"] for row in rows], float)


def fit(rows, terms):
    _, x, y = design(rows, terms)
    return np.linalg.lstsq(x, y)[0]


def residuals(rows, terms):
    _, x, y = design(rows, terms)
    return y - x @ fit(rows, terms)


def fit_each(rows, terms, key):
    if all(None in (row[name] for name in terms) for row in rows):
        raise Refused
    fits = {}
    for value, own in groups(rows, key).items():
        try:
            fits[value] = fit(own, terms)
        except Refused:
            continue
    return fits


def held_out_rmse(rows, terms, key):
    groups(rows, key)
    rows, x, y = design(rows, terms)
    errors = []
    for value in groups(rows, key):
        is_out = np.array([row[key] == value for row in rows])
        errors += list(y[is_out] - x[is_out] @ fit([r for r in rows if r[key] != value], terms))
    return np.sqrt(np.mean(np.square(errors)))


def first_resample(rows, terms, seed):
    rows, _, _ = design(rows, terms)
    drawn = np.random.default_rng(seed).integers(len(rows), size=len(rows), dtype=np.uint32)
    return fit([rows[i] for i in drawn], terms)
