"""Each kind of robust or clustered errors, by its published name.

    name   each score is of   times                               degrees of freedom
    HC1    a row              √(n / (n − p))                      n − p
    HC3    a row              1 / (1 − leverage)                  n − p
    HC2    a row              CR2's adjustment                    Bell and McCaffrey's
    CR1    a cluster          √(G / (G − 1) · (n − 1) / (n − p))  G − 1
    CR2    a cluster          see `cr2.py`                        Bell and McCaffrey's

CR1 follows fixest: a label that is nested in the clusters doesn't count in p, and with two ways G
is the smaller number of clusters. CR2 is not defined for two ways.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Literal

import numpy as np
from attrs import evolve

from frozenrope.core import FitError, listed
from frozenrope.numeric.design.columns import Indicators
from frozenrope.numeric.design.covariance import Covariance, SandwichCovariance
from frozenrope.numeric.design.inputs import Mask
from frozenrope.numeric.design.linear_algebra import norm
from frozenrope.numeric.inference.influence import Influence
from frozenrope.numeric.least_squares.solve import solve
from frozenrope.numeric.results.robust import Sandwich
from frozenrope.numeric.robust.cr2 import (
    ClusterLayout,
    WorkingModel,
    adjust,
    cluster_layout,
    meat_of_stacks,
    signs_of,
)
from frozenrope.numeric.robust.meat import covariance_of, meat_of_clusters, meat_of_rows
from frozenrope.numeric.robust.satterthwaite import SPARSE_COST, BellMcCaffrey
from frozenrope.numeric.robust.unmeasured import unmeasured_covariance
from frozenrope.numeric.robust.whitened import Cells, Whitened, cells_of

# CR2's adjustment may take this many multiplications, which is some seconds, or this many for each
# that the fit itself took.
MAX_ADJUSTMENT_COST = 2e10
MAX_COST_OVER_FIT = 8
MAX_WHITENED_CELLS = 100_000_000  # CR2 holds up to three copies of Z, and so many take 2.4 GB
MAX_COST_OF_LEVELS = 1e11  # of the degrees of freedom of all of an absorbed label's terms
CLIPPING_TOLERANCE = 1e-12  # a negative eigenvalue of a correlation matrix this small is rounding

BELL_MCCAFFREY = "with Bell and McCaffrey's degrees of freedom"


def robust_errors(rows: Influence, name: Literal["HC1", "HC3"]) -> Sandwich:
    z = Whitened(rows)
    df = rows.design.n - len(rows.design.terms)
    factors = math.sqrt(rows.design.n / (df or math.nan))
    residuals = z.residuals / rows.one_minus_leverage if name == "HC3" else z.residuals * factors
    return Sandwich(f"robust ({name})", covariance_of(meat_of_rows(z, residuals), z), df)


def hc2_errors(rows: Influence, units: Indicators) -> Sandwich:
    """Return HC2 errors. `units` has a cluster for each observation, which is usually one row."""
    z, plain = Whitened(rows), WorkingModel()
    require_room_for_hc2(rows.design.n, z.width)
    cells = cells_of(units, z.levels)
    sandwich = _adjusted(z, cells, cluster_layout(units, cells, plain), plain)
    return evolve(sandwich, name="robust (HC2)", detail=BELL_MCCAFFREY)


def require_room_for_hc2(rows: int, terms: int) -> None:
    if rows * terms > MAX_WHITENED_CELLS:
        raise FitError(
            f"HC2 takes at most {MAX_WHITENED_CELLS:,} rows times terms. With so many rows, "
            "errors='HC1' is nearly the same."
        )


def clustered_errors(
    name: str | None,
    ways: Sequence[Indicators],
    cr2: Callable[[Indicators], Sandwich | None],
    cr1: Callable[[], Sandwich],
) -> Sandwich:
    """Return the errors that are named. With no name, return CR2 if it can be had, or else CR1."""
    if name == "CR1" or len(ways) > 1:
        return cr1()
    sandwich = cr2(ways[0])
    if sandwich is not None:
        return sandwich
    if name == "CR2":
        raise FitError("CR2 would take too long for so many levels and terms; use errors='CR1'.")
    sandwich = cr1()
    return evolve(sandwich, detail=f"{sandwich.detail}, since CR2 would take too long")


def refitted(rows: Influence) -> Influence:
    """Return a generalised linear model's rows with a bread that is exact for their weights.

    The fit's own is from just before its last step. CR2 needs more digits than that has, to tell a
    leverage of 1 from one that is nearly 1.
    """
    solution = solve(rows.design.centred_at(rows.solution.origin))
    factor = solution.unscaled_covariance.factor.copy()
    factor[0] -= solution.origin[:-1] @ factor
    bread = evolve(solution.unscaled_covariance, factor=factor)
    return evolve(rows, solution=evolve(rows.solution, unscaled_covariance=bread))


def cr2_errors(rows: Influence, clusters: Indicators, working: WorkingModel) -> Sandwich | None:
    """Return CR2 errors; in their plain form if need be; or None if that is too costly too."""
    _require_several(clusters)
    z = Whitened(rows)
    if rows.design.n * z.width > MAX_WHITENED_CELLS:
        return None
    cells = cells_of(clusters, z.levels)
    budget = max(MAX_ADJUSTMENT_COST, MAX_COST_OVER_FIT * rows.design.n * z.width**2)
    forms = [(working, "CR2"), (WorkingModel(), "CR2, in Kauermann and Carroll's form")]
    for model, name in forms[: 1 if working.is_plain else 2]:
        layout = cluster_layout(clusters, cells, model)
        crossing_levels = len(np.unique(cells.levels[~cells.is_nested]))
        level_cost = (
            SPARSE_COST
            * crossing_levels
            * float(layout.level_counts @ (layout.level_counts + z.width))
        )
        if layout.cost(z.width, model) <= budget and level_cost <= MAX_COST_OF_LEVELS:
            return evolve(
                _adjusted(z, cells, layout, model),
                name=_describe(name, [clusters]),
                detail=BELL_MCCAFFREY,
                cluster_names=(clusters.name,),
            )
    return None


def cr1_errors(rows: Influence, ways: Sequence[Indicators]) -> Sandwich:
    """Return CR1 errors, clustered in one way or several."""
    design, z = rows.design, Whitened(rows)
    fewest = min(ways, key=lambda clusters: clusters.count)
    _require_several(fewest)
    nested = [
        (label, terms)
        for label, terms in design.predictor_slices()
        if isinstance(label, Indicators) and any(_is_nested(label, way) for way in ways)
    ]
    df = design.n - len(design.terms) + sum(_non_constant_terms(label) for label, _ in nested)
    correction = fewest.count / (fewest.count - 1) * ((design.n - 1) / (df or math.nan))

    def clustered_by(*some_ways: Indicators) -> Covariance:
        return covariance_of(meat_of_clusters(z, z.residuals * math.sqrt(correction), some_ways), z)

    covariance = clustered_by(*ways)
    is_fixed_effect = z.bread.diagonal_factor > 0
    for label, terms in design.predictor_slices():
        is_fixed_effect[terms] |= isinstance(label, Indicators)
    is_fixed_effect[: design.intercept] = is_fixed_effect.any()
    clipped = _clip_eigenvalues(covariance, z, ~is_fixed_effect) if len(ways) > 1 else None
    by_way = (
        unmeasured_covariance(z, way, cells_of(way, z.levels), rows.within_leverage) for way in ways
    )
    detail = f"on {fewest.count - 1:,} degrees of freedom"
    return Sandwich(
        name=_describe("CR1", ways),
        covariance=clipped or covariance,
        df=fewest.count - 1,
        detail=detail + (", with negative eigenvalues set to zero" if clipped else ""),
        cluster_names=tuple(way.name for way in ways),
        unmeasured=_sum_or_none(list(by_way)),
        of_each_way=tuple(map(clustered_by, ways)) if len(ways) > 1 else (),
        is_clipped=clipped is not None,
    )


def _adjusted(z: Whitened, cells: Cells, layout: ClusterLayout, working: WorkingModel) -> Sandwich:
    dense = np.empty((z.rows.design.n, z.width))
    for block, columns in z.dense_blocks():
        dense[block] = columns
    stacks = adjust(z, dense, layout, working)
    unmeasured = unmeasured_covariance(z, layout.clusters, cells, np.vecdot(dense, dense))
    return Sandwich(
        name="",
        covariance=covariance_of(meat_of_stacks(stacks, z), z),
        df=layout.clusters.count - 1,
        small_sample=BellMcCaffrey(z.bread, signs_of(working), stacks),
        unmeasured=_sum_or_none([unmeasured]),
    )


def _describe(method: str, ways: Sequence[Indicators]) -> str:
    names = listed(f"{way.name} ({way.count:,} clusters)" for way in ways)
    return f"{method}, clustered by {names}"


def _require_several(clusters: Indicators) -> None:
    if clusters.count < 2:
        raise FitError(
            f"Clustered errors take at least 2 clusters, and {clusters.name} has only 1."
        )


def _sum_or_none(covariances: Sequence[Covariance]) -> Covariance | None:
    factor = np.hstack([covariance.factor for covariance in covariances])
    diagonal = reduce(np.maximum, (covariance.diagonal_factor for covariance in covariances))
    return Covariance(factor, diagonal) if factor.size or diagonal.any() else None


def _clip_eigenvalues(covariance: Covariance, z: Whitened, is_slope: Mask) -> Covariance | None:
    """Return a two-way covariance with no negative eigenvalue, or None if it has none already.

    As in fixest, that is done to the block of the coefficients other than the fixed effects,
    which here are every label's. Those then follow any variance that it adds, as they would if they
    were fitted again.
    """
    if not (isinstance(covariance, SandwichCovariance) and is_slope.any()):
        return None
    slopes = z.rows.solution.term_contrasts(np.flatnonzero(is_slope))
    block = covariance.contrast_covariance(slopes)
    classical = np.asarray(slopes @ z.bread.factor)
    scales = norm(classical) * z.unit
    if np.linalg.eigvalsh(block / np.outer(scales, scales)).min() > -CLIPPING_TOLERANCE:
        return None
    eigenvalues, eigenvectors = np.linalg.eigh(block)
    added = eigenvectors * np.sqrt(np.maximum(-eigenvalues, 0))
    of_all_terms = (
        z.bread.factor @ np.linalg.pinv(classical / scales[:, None]) @ (added / scales[:, None])
    )
    return evolve(covariance, factor=np.hstack([covariance.factor, of_all_terms]))


def _is_nested(label: Indicators, clusters: Indicators) -> bool:
    """Return whether each of a label's levels lies within one cluster."""
    cluster_of_level = np.zeros(label.count + 1, np.intp)  # the reference level's is last
    cluster_of_level[label.codes] = clusters.codes
    return bool((cluster_of_level[label.codes] == clusters.codes).all())


def _non_constant_terms(label: Indicators) -> int:
    """Return how many terms a label has, less one if together they are the model's constant."""
    spans_constant = label.values is None and label.codes.min() >= 0
    return int(label.count - spans_constant)
