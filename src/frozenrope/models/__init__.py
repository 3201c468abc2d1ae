"""Models of a table: terms and rows go in, and a fitted model comes out.

Each folder builds on those before it:

    terms/        the arguments of `fit` become a formula, its complete rows and a design matrix
    prediction/   predictions, and the counterfactuals, estimates and simulations built on them
    fitted/       the classes of fitted models; `fit.py` is the pipeline that makes one
    selection/    fits by group, cross-validation, the bootstrap, and comparisons of models

The arithmetic is in `frozenrope.numeric`, and what differs by family is in `frozenrope.families`.
"""

from frozenrope.models.estimates.checks import predictions_in
from frozenrope.models.estimates.estimate import RowsAs, estimate_fold
from frozenrope.models.fitted.fit import fit_model
from frozenrope.models.fitted.fitted_model import At, Data, EffectOptions, Fitted, require_models
from frozenrope.models.fitted.mixed_model import MixedModel
from frozenrope.models.fitted.table_model import TableModel
from frozenrope.models.prediction.draws import simulated_node
from frozenrope.models.prediction.predictor import Predictor
from frozenrope.models.prediction.residuals import Residual, labelled_residuals, residual_table
from frozenrope.models.prediction.scores import (
    Score,
    concatenate_weights,
    dropped_line,
    score_lines,
    scored_rows,
)
from frozenrope.models.prediction.simulation import simulate_folds, simulated_in
from frozenrope.models.results import Effect, GroupEstimate, TermEstimate
from frozenrope.models.selection.bootstrap import Bootstrap, bootstrap
from frozenrope.models.selection.comparison import (
    applied_dispersion,
    compare,
    has_only_quasi_likelihood,
    order_nested,
)
from frozenrope.models.selection.correlations import correlation_table
from frozenrope.models.selection.cross_validation import CrossValidation, run_cross_validation
from frozenrope.models.selection.groups import coefficients_by_group
from frozenrope.models.selection.reports import side_by_side
from frozenrope.models.terms.arguments import (
    AnyTable,
    AnyTerm,
    Named,
    NamedNumber,
    NamedTerms,
    Problem,
    Untyped,
    number_for,
    problem_of,
    respelled,
    source_of,
    subject_of_data,
    table_from,
    term_for,
    with_functions_as_terms,
)
from frozenrope.models.terms.family import NO_VARIANCE, Errors, Family
from frozenrope.models.terms.levels import LevelSet
from frozenrope.models.terms.special_terms import factors_of, ridge, smooth, spline, versus

__all__ = [
    "NO_VARIANCE",
    "AnyTable",
    "AnyTerm",
    "At",
    "Bootstrap",
    "CrossValidation",
    "Data",
    "Effect",
    "EffectOptions",
    "Errors",
    "Family",
    "Fitted",
    "GroupEstimate",
    "LevelSet",
    "MixedModel",
    "Named",
    "NamedNumber",
    "NamedTerms",
    "Predictor",
    "Problem",
    "Residual",
    "RowsAs",
    "Score",
    "TableModel",
    "TermEstimate",
    "Untyped",
    "applied_dispersion",
    "bootstrap",
    "coefficients_by_group",
    "compare",
    "concatenate_weights",
    "correlation_table",
    "dropped_line",
    "estimate_fold",
    "factors_of",
    "fit_model",
    "has_only_quasi_likelihood",
    "labelled_residuals",
    "number_for",
    "order_nested",
    "predictions_in",
    "problem_of",
    "require_models",
    "residual_table",
    "respelled",
    "ridge",
    "run_cross_validation",
    "score_lines",
    "scored_rows",
    "side_by_side",
    "simulate_folds",
    "simulated_in",
    "simulated_node",
    "smooth",
    "source_of",
    "spline",
    "subject_of_data",
    "table_from",
    "term_for",
    "versus",
    "with_functions_as_terms",
]
