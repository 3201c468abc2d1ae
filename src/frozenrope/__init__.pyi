# The public names. `__init__.py` reads this file, and loads each on first use.
from .baseball.games import standings as standings
from .baseball.lahman import Lahman as Lahman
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
    TeamSeason as TeamSeason,
)
from .baseball.seasons import Season as Season, season as season
from .baseball.stats import Batter as Batter, Games as Games, Pitcher as Pitcher, Team as Team
from .core.errors import (
    FileError as FileError,
    FitError as FitError,
    FrozenropeError as FrozenropeError,
)
from .core.functional import compose as compose, last as last, pipe as pipe
from .files.lahman import read_lahman as read_lahman
from .files.readers import read_table as read_table, scan_table as scan_table
from .files.retrosheet import read_game_log as read_game_log
from .files.writers import write_table as write_table
from .models.comparison import FTest as FTest, compare as compare, f_test as f_test
from .models.fitting import fit as fit
from .models.groups import Fits as Fits, fit_each as fit_each
from .models.model import Model as Model
from .models.resampling import (
    Bootstrap as Bootstrap,
    CrossValidation as CrossValidation,
    bootstrap as bootstrap,
    cross_validate as cross_validate,
)
from .models.residuals import Residual as Residual, Score as Score
from .numeric.descent import Step as Step, cost as cost, gradient_descent as gradient_descent
from .numeric.descriptive import (
    average as average,
    covariance as covariance,
    enum_from_then_to as enum_from_then_to,
    pearson_r as pearson_r,
    r_squared as r_squared,
    standard_deviation as standard_deviation,
    variance as variance,
    z_scores as z_scores,
)
from .numeric.inference import Coefficient as Coefficient, Fit as Fit, Interval as Interval
from .numeric.inputs import Rows as Rows, Sample as Sample, Vector as Vector
from .numeric.regression import (
    least_squares as least_squares,
    polynomial_regression as polynomial_regression,
)
from .numeric.results import Polynomial as Polynomial, Regression as Regression
from .numeric.simple import Line as Line, linear_regression as linear_regression
from .numeric.summary import Moments as Moments
from .plots.basic import (
    histogram as histogram,
    lines as lines,
    panels as panels,
    points as points,
    scatter as scatter,
)
from .plots.diagnostics import (
    plot_coefficients as plot_coefficients,
    plot_leverage as plot_leverage,
    plot_qq as plot_qq,
    plot_residuals as plot_residuals,
)
from .plots.natural import plot as plot
from .plots.picture import Plot as Plot
from .tables.frames import from_frame as from_frame
from .tables.functions import category as category, exp as exp, log as log, sqrt as sqrt
from .tables.records import Pair as Pair, Row as Row, SetAside as SetAside
from .tables.scan import Scan as Scan
from .tables.stat import (
    Condition as Condition,
    Label as Label,
    Stat as Stat,
    Term as Term,
    column as column,
)
from .tables.table import Table as Table
from .tables.verbs import (
    consecutive as consecutive,
    find as find,
    group_by as group_by,
    sort_by as sort_by,
    top as top,
    total_by as total_by,
    where as where,
)
