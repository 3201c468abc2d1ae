"""The numerical methods. They take and give arrays, and know nothing of tables or of baseball.

Each folder builds on those before it:

    design/          design matrices, spline bases, and covariance matrices in factored form
    results/         likelihoods, and the `Solution` and `Estimate` that a fit gives
    least_squares/   the one solver, which every other fit calls at each step
    inference/       standard errors, tests, the delta method and diagnostics
    glm/             generalised linear models
    mixed/           random effects, smooths, ridge regression and the multinomial model
"""

from frozenrope.numeric.currying import curried
from frozenrope.numeric.descent import Step, cost, gradient_descent
from frozenrope.numeric.design.columns import (
    NO_COLUMN,
    IndicatorDifference,
    Indicators,
    LevelColumns,
    Regressor,
    scale_levels,
    scale_rows,
)
from frozenrope.numeric.design.inputs import (
    Array,
    DataFrame,
    Indices,
    Mask,
    Rows,
    Sample,
    Vector,
    finite_number,
    finite_vector,
    named_columns,
    paired,
    read_only,
    require_aligned,
    require_finite,
    require_no_negative,
    vector,
    whole_number,
)
from frozenrope.numeric.design.linear_algebra import SparseMatrix, norm, ratio, scale_columns
from frozenrope.numeric.design.matrix import (
    INTERCEPT,
    AnyDesign,
    Design,
    StreamedDesign,
    blocks_of,
    checked_design,
    weighted,
)
from frozenrope.numeric.design.smooth_basis import (
    FINE_BASIS_SIZE,
    INITIAL_BASIS_SIZE,
    MarginalBasis,
    has_finer_pattern,
    marginal_basis,
    next_basis_sizes,
)
from frozenrope.numeric.design.smooth_columns import SmoothColumns, smooth_columns, spline_averages
from frozenrope.numeric.design.splines import natural_spline_basis, quantile_knots
from frozenrope.numeric.design.stacked import StackedDesign
from frozenrope.numeric.design.threads import on_one_thread
from frozenrope.numeric.glm.irls import fit_glm, maximum_likelihood
from frozenrope.numeric.inference.coefficients import (
    DEFAULT_LEVEL,
    MAX_COVARIANCE_TERMS,
    Coefficient,
    Inference,
    Interval,
    index_of_term,
)
from frozenrope.numeric.inference.delta_method import (
    PredictionGradient,
    combine_errors,
    delta_method,
    new_level_errors,
    row_dfs,
)
from frozenrope.numeric.inference.influence import (
    Influence,
    diagnostics,
    influence_of,
    influential_rows,
)
from frozenrope.numeric.inference.intervals import IntervalMethod, WaldInterval, wilson_limits
from frozenrope.numeric.inference.line import Line, enum_from_then_to
from frozenrope.numeric.inference.moments import Moments
from frozenrope.numeric.inference.regression import (
    Fit,
    Polynomial,
    Regression,
    fit_least_squares,
    polynomial_regression,
    require_positive_weight,
)
from frozenrope.numeric.inference.student_t import (
    critical_value,
    critical_values,
    tail_of,
    two_sided_p_value,
)
from frozenrope.numeric.inference.wald import FTest, wald_test
from frozenrope.numeric.least_squares.bootstrap_fits import bootstrap_coefficients
from frozenrope.numeric.least_squares.group_fits import solve_groups
from frozenrope.numeric.least_squares.solve import (
    MAX_DENSE_COEFFICIENTS,
    has_large_label,
    is_short,
    solve,
)
from frozenrope.numeric.mixed.laplace import fit_laplace
from frozenrope.numeric.mixed.multinomial import fit_multinomial, recombine_outcomes
from frozenrope.numeric.mixed.penalties import PenalisedTerms, WarmStart
from frozenrope.numeric.mixed.pirls import fit_pirls
from frozenrope.numeric.mixed.posterior import level_effects, level_variances
from frozenrope.numeric.mixed.reml import fit_reml
from frozenrope.numeric.results.estimate import Estimate, LevelPosterior, RandomEffectEstimate
from frozenrope.numeric.results.likelihoods import (
    LOG,
    LOGIT,
    MAX_ETA,
    Gaussian,
    GlmLikelihood,
    Likelihood,
    Link,
    exponential,
    sizes_of,
)
from frozenrope.numeric.results.quadrature import normal_average, normal_nodes
from frozenrope.numeric.results.robust import Sandwich
from frozenrope.numeric.robust.cr2 import WorkingModel
from frozenrope.numeric.robust.sandwich import (
    MAX_WHITENED_CELLS,
    clustered_errors,
    cr1_errors,
    cr2_errors,
    hc2_errors,
    refitted,
    require_room_for_hc2,
    robust_errors,
)
from frozenrope.numeric.samples.formulas import (
    at_least,
    dot,
    exactly,
    length,
    minus,
    require_varying,
    root,
    total,
)
from frozenrope.numeric.samples.grouped import in_groups

__all__ = [
    "DEFAULT_LEVEL",
    "FINE_BASIS_SIZE",
    "INITIAL_BASIS_SIZE",
    "INTERCEPT",
    "LOG",
    "LOGIT",
    "MAX_COVARIANCE_TERMS",
    "MAX_DENSE_COEFFICIENTS",
    "MAX_ETA",
    "MAX_WHITENED_CELLS",
    "NO_COLUMN",
    "AnyDesign",
    "Array",
    "Coefficient",
    "DataFrame",
    "Design",
    "Estimate",
    "FTest",
    "Fit",
    "Gaussian",
    "GlmLikelihood",
    "IndicatorDifference",
    "Indicators",
    "Indices",
    "Inference",
    "Influence",
    "Interval",
    "IntervalMethod",
    "LevelColumns",
    "LevelPosterior",
    "Likelihood",
    "Line",
    "Link",
    "MarginalBasis",
    "Mask",
    "Moments",
    "PenalisedTerms",
    "Polynomial",
    "PredictionGradient",
    "RandomEffectEstimate",
    "Regression",
    "Regressor",
    "Rows",
    "Sample",
    "Sandwich",
    "SmoothColumns",
    "SparseMatrix",
    "StackedDesign",
    "Step",
    "StreamedDesign",
    "Vector",
    "WaldInterval",
    "WarmStart",
    "WorkingModel",
    "at_least",
    "blocks_of",
    "bootstrap_coefficients",
    "checked_design",
    "clustered_errors",
    "combine_errors",
    "cost",
    "cr1_errors",
    "cr2_errors",
    "critical_value",
    "critical_values",
    "curried",
    "delta_method",
    "diagnostics",
    "dot",
    "enum_from_then_to",
    "exactly",
    "exponential",
    "finite_number",
    "finite_vector",
    "fit_glm",
    "fit_laplace",
    "fit_least_squares",
    "fit_multinomial",
    "fit_pirls",
    "fit_reml",
    "gradient_descent",
    "has_finer_pattern",
    "has_large_label",
    "hc2_errors",
    "in_groups",
    "index_of_term",
    "influence_of",
    "influential_rows",
    "is_short",
    "length",
    "level_effects",
    "level_variances",
    "marginal_basis",
    "maximum_likelihood",
    "minus",
    "named_columns",
    "natural_spline_basis",
    "new_level_errors",
    "next_basis_sizes",
    "norm",
    "normal_average",
    "normal_nodes",
    "on_one_thread",
    "paired",
    "polynomial_regression",
    "quantile_knots",
    "ratio",
    "read_only",
    "recombine_outcomes",
    "refitted",
    "require_aligned",
    "require_finite",
    "require_no_negative",
    "require_positive_weight",
    "require_room_for_hc2",
    "require_varying",
    "robust_errors",
    "root",
    "row_dfs",
    "scale_columns",
    "scale_levels",
    "scale_rows",
    "sizes_of",
    "smooth_columns",
    "solve",
    "solve_groups",
    "spline_averages",
    "tail_of",
    "total",
    "two_sided_p_value",
    "vector",
    "wald_test",
    "weighted",
    "whole_number",
    "wilson_limits",
]
