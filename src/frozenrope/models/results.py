"""What every kind of model does: predict, score, and say what it was fitted on."""

# The overloads overlap only for a `Fitted[object]`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"
import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, Never, TypeVar, overload

import numpy as np
from attrs import evolve, field, frozen

from frozenrope.core import (
    Block,
    FileError,
    FrozenropeError,
    NotApplicable,
    Style,
    counted,
    listed,
    nearest,
    show,
)
from frozenrope.models.arguments import spelled, term_for
from frozenrope.models.basis import Basis, design_of
from frozenrope.models.complete_cases import complete_rows
from frozenrope.models.family import Family
from frozenrope.models.formula import Formula, Spline
from frozenrope.models.predict import (
    AsFitted,
    Input,
    LabelledValues,
    NewRows,
    Number,
    Prediction,
    Predictor,
    points_at,
)
from frozenrope.models.scores import (
    Residual,
    Score,
    actual_of,
    dropped_line,
    residual_table,
    score_of,
)
from frozenrope.numeric import (
    Array,
    Coefficient,
    Design,
    Estimate,
    Inference,
    Interval,
    Mask,
    Sample,
    Vector,
    critical_value,
    diagnostics,
    influence_of,
    largest_pulls,
    read_only,
)
from frozenrope.reading import Conventions, Frame
from frozenrope.tables.expressions import Member, Node, Scope, constant, named, unnamed, walk
from frozenrope.tables.folds import off_side
from frozenrope.tables.rows import Cell, Key, Pair, PairOf, Provenance, Row, SetAside
from frozenrope.tables.stats import Source, Stat, Term, TermLike, Values
from frozenrope.tables.verbs import Scan, Table, in_memory, rows_in, rows_table, taken

R = TypeVar("R")
K = TypeVar("K")
S = TypeVar("S")

MOST_LEVELS_SHOWN = 32
MOST_READ_AGAIN = 1_000_000  # rows of a scan, to find those that pull hardest


@frozen(eq=False, repr=False)
class Limit(Prediction):
    """One end of an interval. Its last operand is the weight of a new row, if it is of one."""

    model: "Fitted[Any]"
    level: float
    is_of_one_row: bool
    is_high: bool

    def numbers(self, scope: Scope) -> Array:
        weights = scope.numbers(self.operands[-1])
        scatter = (
            1 / np.sqrt(np.where(weights > 0, weights, np.nan)) if self.is_of_one_row else None
        )
        low, high = self.model._interval(NewRows(self.inputs(scope), True), self.level, scatter)
        return np.asarray(high if self.is_high else low)


@frozen(eq=False, repr=False, kw_only=True)
class Fitted(Inference, Generic[R]):
    """A model of any kind, on records of type R. It holds its estimate and what it learned."""

    _formula: Formula[R]
    _basis: Basis
    _data: Table[R] | Scan
    _conventions: Conventions
    _is_complete: Mask | None
    _provenance: Provenance = field(eq=False)
    rows_dropped: int

    @property
    def title(self) -> str:
        """What is fitted on what, in words."""
        return self._formula.title

    @property
    def response(self) -> Stat[R]:
        """What the predictions are of. With `trials=`, that is the share of successes."""
        return actual_of(self._formula)

    @property
    def variables(self) -> tuple[Term[R], ...]:
        """What the terms are made from: of age and age², only age."""
        exposure = self._formula.exposure
        return (*self._formula.variables, *([] if exposure is None else [exposure]))

    @property
    def shrunk_terms(self) -> tuple[Term[R], ...]:
        """What was given as `shrink=`."""
        return self._formula.shrink

    @property
    def smooth_terms(self) -> tuple[str, ...]:
        """Those of the terms that are only a smooth's straight parts, and mean nothing alone."""
        return self._basis.smooth_terms

    @property
    def notes(self) -> tuple[str, ...]:
        return self._provenance.notes

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self._provenance.set_aside

    def __getitem__(self, term: TermLike[R] | str) -> Coefficient:
        """A coefficient by its stat or its name. A label's level is `label.eq(level)`."""
        if isinstance(term, str):
            return super().__getitem__(term)
        term = term_for(term, self._data.subject)
        node = unnamed(spelled(term, self._data.columns).node)
        for each in self._basis.expansions:
            if unnamed(each.term.node) == node and each.cells is None and len(each.names()) == 1:
                return super().__getitem__(each.names()[0])
            if isinstance(node, Member) and node.operands == (each.term.node,):
                return super().__getitem__(f"{each.term.name} = {show(node.keys[0])}")
        if any(isinstance(each, Member) for each in walk(node)):
            return super().__getitem__(term.name)
        raise FrozenropeError(f"There is no term {term.name!r}. {nearest(term.name, self.terms)}")

    @overload
    def predict(self, at: Source[R]) -> Vector: ...
    @overload
    def predict(self: "Fitted[Row]", at: Values[Term[Row] | str, Key]) -> float: ...
    @overload
    def predict(self: "Fitted[Row]", at: Scan | Frame) -> Vector: ...
    @overload
    def predict(self, at: Values[Input[R], Number] | R) -> float: ...
    @overload
    def predict(self, at: LabelledValues[R, K, Key]) -> float: ...
    @overload
    def predict(self, at: Values[Input[R], Sample | Number]) -> Vector: ...
    @overload
    def predict(
        self,
        at: LabelledValues[R, K, Iterable[Key] | Key],
    ) -> Vector: ...
    def predict(self, at: object) -> Vector | float:
        """The estimate for each row of a table, for one record, or at `{stat: value}`."""
        rows, are_many = self._points(at)
        estimates = self._predictor.averages(rows)
        return read_only(estimates) if are_many else float(estimates[0])

    @overload
    def confidence_interval(self, *, level: float = 0.95) -> Interval[Stat[R]]: ...
    @overload
    def confidence_interval(self, at: Source[R], level: float = 0.95) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self: "Fitted[Row]", at: Values[Term[Row] | str, Key], level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self: "Fitted[Row]", at: Scan | Frame, level: float = 0.95
    ) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self, at: Values[Input[R], Number] | R, level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self, at: LabelledValues[R, K, Key], level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self, at: Values[Input[R], Sample | Number], level: float = 0.95
    ) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self,
        at: LabelledValues[R, K, Iterable[Key] | Key],
        level: float = 0.95,
    ) -> Interval[Vector]: ...
    def confidence_interval(self, at: object = None, level: float = 0.95) -> object:
        """Limits for the average response. With nothing to predict at, they are stats."""
        if at is None:
            return self._limits("average", level, None)
        return self._interval(self._points(at), level, None)

    @property
    def predicted(self) -> Stat[R]:
        """The prediction as a stat, to select, sort, filter, fold or plot."""
        name = f"predicted {self.response.name}"
        node = Prediction(tuple(term.node for term in self._predictor.inputs), self._predictor)
        return Stat(named(node, name), self._subject, name, style=self._style)

    @property
    def residual(self) -> Stat[R]:
        """The response less the prediction, as a stat."""
        residual = self.response - self.predicted
        node = AsFitted((residual.node,), self._predictor)
        style = "signed" if self._style == "rate" else self._style
        return evolve(residual, node=node, style=style).named("residual")

    @property
    def forecast(self: "Fitted[Pair[S]]") -> Stat[S]:
        """Of a model of `.next` on `.now`: the prediction, as a stat of single seasons."""
        name = f"forecast {self.response.name.removeprefix('next ')}"
        return self._of_single_seasons(self.predicted.named(name))

    def _of_single_seasons(self: "Fitted[Pair[S]]", of_pairs: Stat[Pair[S]]) -> Stat[S]:
        subject = self._data.subject
        if not isinstance(subject, PairOf):
            raise NotApplicable(
                "A forecast needs a model of .next on .now, fitted on table.consecutive(); "
                "for this model, use .predicted."
            )
        single = None if subject.subject is Row else subject.subject
        return Stat(off_side(of_pairs.node), single, of_pairs.name, style=self._style)

    @overload
    def score(self, data: Table[R]) -> Score: ...
    @overload
    def score(self: "Fitted[Row]", data: Scan | Frame) -> Score: ...
    def score(self, data: object) -> Score:
        """How well the model predicts other rows, such as a later season."""
        return score_of(self._formula, self._predictor, data, self._conventions)

    @cached_property
    def rows(self) -> Table[R]:
        """The rows that were fitted. Of a scan, the columns used are read again, into memory."""
        if isinstance(self._data, Table) and self._is_complete is not None:
            return taken(self._data, self._is_complete)
        rows: Table[R] = complete_rows(
            self._formula, in_memory(self._data, self._formula.nodes)
        ).rows
        if len(rows) != self.n:
            raise FileError("The files have changed since the model was fitted; fit it again.")
        return rows

    @cached_property
    def residuals(self) -> Table[Residual]:
        """Each row's label, residual, leverage, standardised residual and Cook's distance."""
        scope, estimate = Scope(rows_in(self.rows)), self._estimate
        design = self._basis.effects(scope).added_to(self._design())
        return residual_table(
            scope.rows,
            self.response(self.rows),
            self._predictor.averages(scope),
            self.response.style,
            **diagnostics(influence_of(design, estimate), estimate.scale),
        )

    def coefficient_table(self, level: float = 0.95) -> Table[Row]:
        """The coefficients with their tests, intervals and VIF, to export."""
        low, high = zip(*self.confidence_intervals(level), strict=True)
        statistic = "z" if (self._freedoms == math.inf).all() else "t"
        cells: dict[str, Sequence[Cell]] = {
            "term": self.terms,
            "estimate": self.coefficients,
            "standard_error": self.standard_errors,
            statistic: self.t_values,
            "p_value": self.p_values,
            "low": low,
            "high": high,
            "vif": (math.nan, *self.vif) if self.has_intercept else self.vif,
        }
        return rows_table(cells, {statistic: "decimal", "p_value": "p", "vif": "decimal"})

    @cached_property
    def _predictor(self) -> Predictor:
        formula = self._formula
        return Predictor(self._basis, self._estimate, formula.exposure, formula.response.node)

    @property
    def _family(self) -> Family:
        return self._formula.family

    @property
    def _subject(self) -> type | PairOf | None:
        return None if self._data.subject in (Row, PairOf(Row)) else self._data.subject

    @property
    def _style(self) -> Style:
        return "rate" if self._family.predicts_shares else self.response._averaged_style

    def _design(self) -> Design:
        return design_of(self._formula, self._basis, Scope(rows_in(self.rows)))

    def _points(self, at: object, *more: Term[Never]) -> NewRows:
        return points_at(at, self._predictor, self._data.subject, [*self._predictor.inputs, *more])

    def _limits(self, what: str, level: float, weight: Node | None) -> Interval[Stat[R]]:
        critical_value(level, math.inf)  # so that a wrong level is refused now
        operands = (*(term.node for term in self._predictor.inputs), weight or constant(1))

        def limit(end: str) -> Stat[R]:
            node = Limit(operands, self._predictor, self, level, weight is not None, end == "high")
            name = f"{end} {what} {self.response.name}"
            return Stat(named(node, name), self._subject, name, style=self._style)

        return Interval(limit("low"), limit("high"))

    def _interval(
        self, points: NewRows, level: float, scatter: Array | float | None
    ) -> Interval[Vector] | Interval[float]:
        """For the average response; or, given its scatter in residual errors, for one new row."""
        predictor, rows = self._predictor, points.rows

        def own_scatter(estimate: Estimate) -> Array:
            unseen = predictor.unseen_spread(rows, scatter is not None, estimate)
            return unseen if scatter is None else np.hypot(scatter * estimate.scale, unseen)

        ends = self._band(predictor.design(rows), level, own_scatter)
        low, high = (predictor.on_scale(end, rows) for end in ends)
        if points.are_many:
            return Interval(read_only(low), read_only(high))
        return Interval(float(low[0]), float(high[0]))

    def _heading(self) -> Sequence[Block]:
        weights, provenance = self._formula.weights, self._provenance
        if weights is not None:
            provenance = provenance.narrowed(f"weighted by {weights.name}")
        return [self.title, provenance.headline(counted(self.n, "row"))]

    def _unshown(self) -> dict[str, range]:
        """The labels that have too many levels to print, with where their coefficients are."""
        start, found = 1 if self.has_intercept else 0, {}
        for each in self._basis.expansions:
            places = range(start, start + len(each.names()))
            if each.cells is not None and len(places) > MOST_LEVELS_SHOWN:
                found[each.term.name] = places
            start = places.stop
        return found

    def _shown(self) -> Sequence[int]:
        straight = self.smooth_terms
        hidden = {i for i, name in enumerate(self.terms) if name in straight}.union(
            *self._unshown().values()
        )
        return [i for i in range(len(self.terms)) if i not in hidden]

    def _curved_terms(self) -> Collection[str]:
        curves = (
            e for e in self._basis.expansions if any(isinstance(f, Spline) for f in e.factors)
        )
        return {name for expansion in curves for name in expansion.names()}

    def _compared_by(self) -> Sequence[str]:
        """The attributes that `compare` shows, if every model has them."""
        return ["aic", "bic"]

    def _penalties(self) -> Sequence[Block]:
        """A line for each ridge and smooth, with how much of it is in play."""
        basis, sizes = self._basis, self._estimate.penalised
        names = [*(each.name for each in basis.ridges), *(each.term.name for each in basis.smooths)]
        straight = [0] * len(basis.ridges) + [len(basis.straight_names(e)) for e in basis.smooths]
        lines = [
            f"{name}: {size + more:.2f} effective degrees of freedom"
            for name, size, more in zip(names, sizes, straight, strict=True)
        ]
        in_all = f"{self.effective_terms:.2f} effective terms in all"
        if self.n - self.effective_terms < 1:
            in_all += ". That is one for each row, so judge the model only on other rows."
        return [*lines, in_all] if lines else []

    def _influential_rows(self) -> list[str]:
        if isinstance(self._data, Scan) and self.n > MOST_READ_AGAIN:
            return []
        scope, estimate = Scope(rows_in(self.rows)), self._estimate
        design = self._basis.effects(scope).added_to(self._design())
        scale = None if estimate.family.is_quadratic else estimate.scale
        pulls = largest_pulls(influence_of(design, estimate), scale, self._shown())
        labels = taken(
            self.rows, np.array(sorted(pulls, key=lambda at: -pulls[at]), np.intp)
        ).labels
        warning = (
            f"One row moves a coefficient by several standard errors: {listed(labels, most=4)}."
        )
        return [warning] if pulls else []

    def _blocks(self) -> Sequence[Block]:
        unshown = self._unshown().items()
        return [
            *super()._blocks(),
            *(
                f"The {len(at):,} terms of {name} are in .coefficient_table()."
                for name, at in unshown
            ),
            *self._influential_rows(),
            *dropped_line(self.rows_dropped),
            *self._provenance.lines(),
        ]


def require_models(function: str, *models: object) -> None:
    if not all(isinstance(each, Fitted) for each in models):
        raise FrozenropeError(f"{function} needs the rows, so it takes only models from fit.")
