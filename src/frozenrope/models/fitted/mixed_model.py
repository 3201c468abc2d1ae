"""A model with random effects, of any family."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Never, TypeVar, overload

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import Block, FrozenropeError, counted, listed, show
from frozenrope.models.fitted.fitted_model import Fitted
from frozenrope.models.prediction.new_rows import NewRows
from frozenrope.models.prediction.predictor import prediction_of
from frozenrope.models.results import Effect
from frozenrope.models.terms.basis import RandomEffect
from frozenrope.models.terms.levels import require_no_name_for_an_id
from frozenrope.numeric import Array, Estimate, RandomEffectEstimate, critical_values
from frozenrope.tables.expressions import Node, Product, unnamed
from frozenrope.tables.rows import Provenance, Roles, Row
from frozenrope.tables.stats import Stat, Term
from frozenrope.tables.verbs import (
    Table,
    latest_names_by_id,
    of_results,
    require_distinct_names,
    rows_in,
    rows_table,
)

R = TypeVar("R")


@frozen(eq=False, repr=False, kw_only=True)
class MixedModel(Fitted[R]):
    """A model in which each level of some labels has a random effect, shrunk toward zero.

    `ShrunkModel` has the rules that hold for every family.
    """

    @overload
    def spread(self, label: Term[R]) -> float: ...
    @overload
    def spread(self: MixedModel[Row], label: str) -> float: ...
    def spread(self, label: Term[R] | str) -> float:
        """Return how much a label's levels truly differ: the standard deviation of their effects.

        It is an estimate of the differences that remain once luck is taken out, and may be zero. It
        is in the response's units for least squares, in log odds for a chance, and in log rates for
        a count.

        Args:
            label: A label from `shrink=`, or a label times a stat for the spread of its slopes.

        Raises:
            FrozenropeError: If the model doesn't shrink that term.

        Examples:
            >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[Team.franchise])
            >>> round(model.spread(Team.franchise), 1)
            4.2
        """
        return self._estimate.penalties.random_effects[self._effect_index(label)].spread

    @overload
    def effects(self, label: Term[R]) -> Table[Effect]: ...
    @overload
    def effects(self: MixedModel[Row], label: str) -> Table[Effect]: ...
    def effects(self, label: Term[R] | str) -> Table[Effect]:
        """Return a table of each level's shrunk effect, with the player's or the team's name.

        The records are `Effect`, in the same units as `spread`. An effect's `standard_error` is
        lme4's, which takes the coefficients and the spreads as known. `plot_effects` draws wider
        intervals that allow for their errors too.

        Args:
            label: A term from `shrink=`. A label times a stat gives each level's slope.

        Raises:
            FrozenropeError: If the model doesn't shrink that term.

        Examples:
            >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[Team.franchise])
            >>> best = model.effects(Team.franchise).top(1, Effect.effect)
            >>> best.labels, round(best[0].effect, 1)
            (('New York Yankees',), 6.5)
        """
        index = self._effect_index(label)
        effect = self._basis.random_effects[index]
        estimate = self._estimate.penalties.random_effects[index]
        levels = effect.levels
        keys = {term.name: cells for term, cells in zip(levels.labels, levels.keys, strict=True)}
        if effect.against is not None:
            keys = {"team": levels.keys.to_series()}
        names = latest_names_by_id(rows_in(self.rows), levels.labels, levels.keys)
        numbers = {
            "effect": pl.Series(estimate.effects),
            "standard_error": pl.Series(estimate.standard_errors),
        }
        require_distinct_names([*keys, *numbers])
        title = f"effects of {effect.term.name} on {self._formula.left_side}"
        roles = Roles(next(iter(names or keys)), self._conventions.names, (next(iter(keys)),))
        table = rows_table(keys | names | numbers, provenance=Provenance((title,)), roles=roles)
        return of_results(Effect, table)

    def correlation(self, slope: Term[R], other: Term[R] | None = None) -> float:
        """Return the correlation of a label's true slopes with its intercepts or other slopes.

        It is an estimate, and may be exactly 1 or -1 when the rows say little about it.

        Args:
            slope: A label times a stat, from `shrink=`.
            other: Another slope of the same label. Without it, the label's intercepts are used.

        Raises:
            FrozenropeError: If the model doesn't shrink these terms, or they are not two different
                effects of one label.

        Examples:
            >>> trend = Team.franchise * (Team.year - 2015)
            >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[trend])
            >>> round(model.correlation(trend), 1)
            0.5
        """
        index = self._effect_index(slope)
        effects = self._basis.random_effects
        of_label = [i for i, effect in enumerate(effects) if effect.group == effects[index].group]
        second = of_label[0] if other is None else self._effect_index(other)
        if second == index or second not in of_label:
            raise FrozenropeError(
                "A correlation needs two different shrunk effects of the same label, such as the "
                "slope player * age and the intercept player."
            )
        return self._estimate.penalties.random_effects[index].correlations[of_label.index(second)]

    def predicted_without(self, *labels: Term[R] | str) -> Stat[R]:
        """Return the prediction as a stat, with some labels' effects set to zero.

        That is the prediction for the average level, such as an average player in the same park.

        Args:
            *labels: Labels from `shrink=`. A label's slopes are left out with its intercepts.

        Raises:
            FrozenropeError: If the model doesn't shrink a label, or a slope is given in its place.

        Examples:
            >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[Team.franchise])
            >>> yankees = teams(2019).find("Yankees")[0]
            >>> average_team = model.predicted_without(Team.franchise)
            >>> round(model.predicted(yankees)), round(average_team(yankees))
            (87, 81)
        """
        named = [self._basis.random_effects[self._effect_index(label)] for label in labels]
        if any(effect.slope is not None for effect in named):
            raise FrozenropeError(
                "Give the label alone, not one of its slopes; leaving out a label leaves out its "
                "slopes too."
            )
        left_out = [effect.group for effect in named]
        effects = tuple(
            evolve(effect, is_left_out=effect.group in left_out)
            for effect in self._basis.random_effects
        )
        predictor = evolve(self._predictor, basis=evolve(self._basis, random_effects=effects))
        name = f"{self.predicted.name} without {listed(effect.term.name for effect in named)}"
        return evolve(self.predicted, node=prediction_of(predictor)).named(name)

    def _effect_limits(self, label: Term[R] | str, level: float) -> Array:
        """Return a row of lows and a row of highs for a label's effects.

        Unlike the errors in `effects`, they allow for those of the fixed effects and the spreads.
        """
        index = self._effect_index(label)
        counts = [len(effect.levels) for effect in self._basis.random_effects]
        stop = len(self._estimate.solution.coefficients) - sum(counts[index + 1 :])
        levels = slice(stop - counts[index], stop)

        def effects_and_errors(estimate: Estimate) -> tuple[Array, Array]:
            errors = estimate.covariance.coefficient_errors(estimate.solution.origin[:-1])
            return estimate.solution.centred_coefficients[levels], errors[levels]

        errors, df = self._estimate.errors_and_df(effects_and_errors)
        effects = self._estimate.solution.centred_coefficients[levels]
        return effects + np.outer([-1, 1], critical_values(level, df) * errors)

    def _new_rows(self, at: object, *more: Term[Never]) -> NewRows:
        new = super()._new_rows(at, *more)
        if isinstance(at, Mapping):
            for effect in self._basis.random_effects:
                for side in effect.sides:
                    require_no_name_for_an_id(side, new.rows, self.rows)
        return new

    def _effect_index(self, label: Term[R] | str) -> int:
        """Return the position of a random intercept or slope, whatever the order of its factors."""
        wanted = _factor_nodes(self._as_term(label)._node)
        for index, effect in enumerate(self._basis.random_effects):
            if _factor_nodes(effect.term._node) == wanted:
                return index
        shrunk = listed(term.name for term in self._formula.shrink)
        raise FrozenropeError(
            f"{getattr(label, 'name', label)} is not in this model's shrink=, which has {shrunk}."
        )

    def _fit_lines(self) -> Sequence[Block]:
        spreads = map(
            _describe_spread, self._basis.random_effects, self._estimate.penalties.random_effects
        )
        return [
            f"Spread (standard deviation) of the true effects: {', '.join(spreads)}",
            *super()._fit_lines(),
        ]


def _describe_spread(effect: RandomEffect, estimate: RandomEffectEstimate) -> str:
    if effect.slope is None:
        detail = counted(len(effect.levels), "level")
    else:
        detail = f"correlation {show(estimate.correlations[0], 'rate')}"
    return f"{effect.term.name} {show(estimate.spread)} ({detail})"


def _factor_nodes(term: Node) -> set[Node]:
    node = unnamed(term)
    return set(map(unnamed, node.operands)) if isinstance(node, Product) else {node}
