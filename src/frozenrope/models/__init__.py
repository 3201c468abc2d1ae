"""Terms and a table in, a model out."""

from frozenrope.models.arguments import (
    AnyTable,
    AnyTerm,
    Named,
    NamedNumber,
    NamedTerms,
    Untyped,
    number_for,
    problem_of,
    source_of,
    spelled,
    subject_of_data,
    term_for,
    with_functions_called,
)
from frozenrope.models.bootstrap import Bootstrap, bootstrap
from frozenrope.models.comparison import (
    FTest,
    LikelihoodRatioTest,
    compare,
    f_test,
    likelihood_ratio_test,
)
from frozenrope.models.correlations import correlation_table
from frozenrope.models.fit import fitted
from frozenrope.models.formula import Errors, factors_of, ridge, smooth, spline
from frozenrope.models.groups import Fits, fitted_each
from frozenrope.models.kinds import (
    GLM,
    ChanceModel,
    CountModel,
    Model,
    Shrunk,
    ShrunkChanceModel,
    ShrunkCountModel,
    ShrunkModel,
)
from frozenrope.models.results import Fitted, require_models
from frozenrope.models.scores import ChanceScore, Residual, Score, residual_table
from frozenrope.models.validation import ChanceCrossValidation, CrossValidation, cross_validated

__all__ = [
    "GLM",
    "AnyTable",
    "AnyTerm",
    "Bootstrap",
    "ChanceCrossValidation",
    "ChanceModel",
    "ChanceScore",
    "CountModel",
    "CrossValidation",
    "Errors",
    "FTest",
    "Fits",
    "Fitted",
    "LikelihoodRatioTest",
    "Model",
    "Named",
    "NamedNumber",
    "NamedTerms",
    "Residual",
    "Score",
    "Shrunk",
    "ShrunkChanceModel",
    "ShrunkCountModel",
    "ShrunkModel",
    "Untyped",
    "bootstrap",
    "compare",
    "correlation_table",
    "cross_validated",
    "f_test",
    "factors_of",
    "fitted",
    "fitted_each",
    "likelihood_ratio_test",
    "number_for",
    "problem_of",
    "require_models",
    "residual_table",
    "ridge",
    "smooth",
    "source_of",
    "spelled",
    "spline",
    "subject_of_data",
    "term_for",
    "with_functions_called",
]
