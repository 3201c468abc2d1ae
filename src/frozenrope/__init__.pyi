# The public names. `__init__.py` reads this file, and loads each on first use.
from .baseball.games import standings as standings, team_games as team_games
from .baseball.lahman import Lahman as Lahman
from .baseball.lahman_files import read_lahman as read_lahman
from .baseball.projections import (
    projected_batters as projected_batters,
    projected_pitchers as projected_pitchers,
)
from .baseball.queries import (
    batters as batters,
    pitchers as pitchers,
    teams as teams,
    woba_weights as woba_weights,
)
from .baseball.records import (
    BatterSeason as BatterSeason,
    Game as Game,
    PitcherSeason as PitcherSeason,
    Side as Side,
    TeamGame as TeamGame,
    TeamSeason as TeamSeason,
)
from .baseball.retrosheet import read_game_log as read_game_log
from .baseball.seasons import Season as Season, season as season
from .baseball.stats import (
    Batter as Batter,
    Games as Games,
    Pitcher as Pitcher,
    Team as Team,
    TeamGames as TeamGames,
)
from .chapter import (
    average as average,
    covariance as covariance,
    linear_regression as linear_regression,
    pearson_r as pearson_r,
    r_squared as r_squared,
    standard_deviation as standard_deviation,
    variance as variance,
    z_scores as z_scores,
)
from .core.errors import (
    FileError as FileError,
    FitError as FitError,
    FrozenropeError as FrozenropeError,
)
from .core.functional import compose as compose, last as last, pipe as pipe
from .models.bootstrap import Bootstrap as Bootstrap, bootstrap as bootstrap
from .models.comparison import (
    FTest as FTest,
    LikelihoodRatioTest as LikelihoodRatioTest,
    compare as compare,
    f_test as f_test,
    likelihood_ratio_test as likelihood_ratio_test,
)
from .models.fitted import Fitted as Fitted
from .models.fitting import fit as fit
from .models.groups import Fits as Fits, fit_each as fit_each
from .models.model import (
    ChanceModel as ChanceModel,
    CountModel as CountModel,
    Model as Model,
    ShrunkChanceModel as ShrunkChanceModel,
    ShrunkCountModel as ShrunkCountModel,
    ShrunkModel as ShrunkModel,
)
from .models.scores import ChanceScore as ChanceScore, Residual as Residual, Score as Score
from .models.splines import spline as spline
from .models.validation import (
    ChanceCrossValidation as ChanceCrossValidation,
    CrossValidation as CrossValidation,
    cross_validate as cross_validate,
)
from .numeric.descent import Step as Step, cost as cost, gradient_descent as gradient_descent
from .numeric.inference import Coefficient as Coefficient, Interval as Interval
from .numeric.inputs import Rows as Rows, Sample as Sample, Vector as Vector
from .numeric.line import Line as Line
from .numeric.moments import Moments as Moments
from .numeric.regression import (
    least_squares as least_squares,
    polynomial_regression as polynomial_regression,
)
from .numeric.results import Fit as Fit, Polynomial as Polynomial, Regression as Regression
from .numeric.sequences import enum_from_then_to as enum_from_then_to
from .plots.basic import (
    diagonal as diagonal,
    horizontal as horizontal,
    panels as panels,
    points as points,
    vertical as vertical,
)
from .plots.chances import plot_calibration as plot_calibration
from .plots.charts import bars as bars, lines as lines, scatter as scatter
from .plots.diagnostics import (
    plot_coefficients as plot_coefficients,
    plot_effects as plot_effects,
    plot_leverage as plot_leverage,
    plot_qq as plot_qq,
    plot_residuals as plot_residuals,
)
from .plots.histograms import histogram as histogram
from .plots.picture import Plot as Plot
from .plots.subjects import plot as plot
from .plots.surfaces import heat_map as heat_map
from .reading.frames import from_frame as from_frame
from .reading.readers import read_table as read_table, scan_table as scan_table
from .reading.writers import write_table as write_table
from .tables.functions import (
    bins as bins,
    category as category,
    count as count,
    exp as exp,
    fold as fold,
    log as log,
    sqrt as sqrt,
    when as when,
)
from .tables.provenance import SetAside as SetAside
from .tables.records import Pair as Pair, Row as Row
from .tables.scan import Scan as Scan
from .tables.stat import (
    Condition as Condition,
    Fold as Fold,
    Label as Label,
    Stat as Stat,
    Term as Term,
    column as column,
)
from .tables.table import Table as Table
from .tables.verbs import (
    bottom as bottom,
    consecutive as consecutive,
    find as find,
    group_by as group_by,
    join as join,
    lookup as lookup,
    select as select,
    sort_by as sort_by,
    stack as stack,
    summarise as summarise,
    top as top,
    total_by as total_by,
    where as where,
    with_columns as with_columns,
)
