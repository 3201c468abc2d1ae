"""What every model of a table does: name its terms, test them, and say what it was fitted on."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, product, starmap
from typing import Generic, Never, TypeVar

import toolz
from attrs import field, frozen

from frozenrope.core import Block, FileError, FrozenropeError, Style, counted, nearest, show
from frozenrope.models.prediction.scores import AnyScore, dropped_line
from frozenrope.models.prediction.seeds import fingerprint, fingerprint_of_rows
from frozenrope.models.results import TermEstimate
from frozenrope.models.terms.arguments import respelled, table_from, term_for
from frozenrope.models.terms.basis import Basis, ExpandedTerm, design_of
from frozenrope.models.terms.complete_cases import complete_rows
from frozenrope.models.terms.family import Family
from frozenrope.models.terms.formula import Formula
from frozenrope.models.terms.special_terms import Spline, factor_set
from frozenrope.numeric import (
    MAX_COVARIANCE_TERMS,
    Coefficient,
    Design,
    FTest,
    Inference,
    Mask,
    index_of_term,
    wald_test,
)
from frozenrope.reading import Conventions, FrameSnapshot
from frozenrope.tables.expressions import Member, Scope, canonical, unnamed, walk
from frozenrope.tables.rows import Cell, PairOf, Provenance, Row, SetAside
from frozenrope.tables.stats import Term, TermLike
from frozenrope.tables.verbs import (
    Scan,
    Table,
    in_memory,
    of_results,
    rows_in,
    rows_table,
    taken,
    with_rows,
)

R = TypeVar("R")

MAX_PRINTED_LEVELS = 32  # enough for a league's teams; a longer list would bury the other terms
COEFFICIENT_STYLES: dict[str, Style] = {
    "z": "decimal",
    "t": "decimal",
    "p_value": "p",
    "vif": "decimal",
}


@frozen(eq=False, repr=False, kw_only=True)
class TableModel(Inference, ABC, Generic[R]):
    """What every model from `fit` has, whatever its family.

    `Fitted` explains `model[term]` and the printed summary.

    Attributes:
        rows: The table of the rows that were fitted. A model of a scan reads them again.
        rows_dropped: How many rows were left out, because a value was unknown or because their
            weight, trials or exposure was 0.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
        >>> round(model[Team.league.eq("NL")].estimate, 2), model.rows_dropped
        (-6.93, 0)
    """

    _formula: Formula[R]
    _basis: Basis
    _data: Table[R] | Scan
    _conventions: Conventions
    _is_complete: Mask | None  # which of a table's rows were fitted
    _provenance: Provenance = field(eq=False)
    _frame: FrameSnapshot | None = None  # if the data were a frame with columns that were not read
    rows_dropped: int

    @property
    def title(self) -> str:
        """What is fitted on what, in words. It is the first line of the summary.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> model.title
            'runs on OPS and league'
        """
        return self._formula.title

    @property
    def variables(self) -> tuple[Term[R], ...]:
        """The model's terms and any exposure, but for those that are calculated from the others.

        A model on age and age squared has only one variable, age. A model on the log of OPS has
        that log as its variable, and not OPS.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.ops**2], data=teams(2014))
            >>> [variable.name for variable in model.variables]
            ['OPS']
        """
        exposure = self._formula.exposure
        return (*self._formula.variables, *([] if exposure is None else [exposure]))

    @property
    def smooth_terms(self) -> tuple[str, ...]:
        """The names in `terms` that are the straight parts of smooths.

        Their coefficients mean nothing without the rest of the curve, so the summary omits them.

        Examples:
            >>> fit(Team.runs, on=[smooth(Team.ops)], data=teams(2014)).smooth_terms
            ('OPS (straight part)',)
        """
        return self._basis.smooth_terms

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the table that the model was fitted on, which the summary repeats.

        Examples:
            >>> rows = batters(2024).where(Batter.avg > 0.300)
            >>> fit(Batter.runs, on=[Batter.hits], data=rows).notes
            ("Left out 803 rows that can't be tested for AVG > 0.3, since a value is unknown.",)
        """
        return self._provenance.notes

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """The rows that the model's table had set aside, such as totals, each with the reason.

        Rows that the model itself left out as incomplete are counted in `rows_dropped`.

        Examples:
            >>> rows = {"Name": ["Ames", "Bell", "Cole", "Total"], "AB": [10, 20, 30, 60]}
            >>> model = fit("H", on=["AB"], data=rows | {"H": [2, 7, 9, 18]})
            >>> [row.label for row in model.set_aside]
            ['Total']
        """
        return self._provenance.set_aside

    @cached_property
    def rows(self) -> Table[R]:
        """The table of the rows that were fitted, without any that were dropped.

        A model of a scan keeps no rows, so it reads the columns that it used again.

        Raises:
            FileError: If a scan's files no longer have as many complete rows as were fitted.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> len(model.rows)
            300
        """
        return self._fitted_rows()

    def __getitem__(self, term: TermLike[R] | str) -> Coefficient:
        """Return a coefficient by its stat or its name. For a level, write `label.eq(level)`."""
        return self._coefficient(self._column_of(term))

    def test(self, term: TermLike[R] | str, /, *more: TermLike[R] | str) -> FTest:
        """Return the test that some whole terms have no effect (Wald's test).

        All of a term's coefficients are tested together, such as every level of a label or every
        part of a spline. A small p-value is evidence that the terms matter.

        The test uses the model's own standard errors, so unlike `f_test` it holds for robust and
        clustered ones. With CR2 or HC2 errors it is clubSandwich's HTZ test, and with `shrink=` it
        is lmerTest's. Where the coefficients have z tests, it prints as a χ² test.

        Args:
            term: A term of the model, or its name.
            *more: Other terms to test together with it.

        Raises:
            FrozenropeError: If a term is not in the model, or is part of a smooth or a ridge. If
                there are over 5,000 coefficients to test. If a term is tested without its product
                with a label, since the test would then be of the reference level alone.

        Examples:
            >>> fit(Team.runs, on=[Team.ops, Team.league], data=teams(2014)).test(Team.league)
            F 4.66356 on 1 and 27 degrees of freedom, p .0399
        """
        columns = sorted(set(toolz.concat(map(self._columns_of, (term, *more)))))
        self._require_testable(columns)
        self._require_no_untested_product(set(columns))
        contrasts = self._estimate.solution.term_contrasts(self._for_each_outcome(columns))
        return wald_test(self._estimate, contrasts)

    def coefficient_table(self, level: float = 0.95) -> Table[TermEstimate]:
        """Return the coefficients as a table, with their tests and intervals.

        The records are `TermEstimate`. The table also has the columns `t` (or `z`), `p_value` and
        `vif`. A model of several outcomes has a row for each `outcome` and term, and no `vif`.

        Args:
            level: The confidence level of the intervals, between 0 and 1.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> model.coefficient_table(level=0.9)["low"].round()
            array([-837., 1942., 1783.])
        """
        cells = self._coefficient_cells(level)
        styles = toolz.keyfilter(cells.__contains__, COEFFICIENT_STYLES)
        return of_results(TermEstimate, rows_table(cells, styles))

    @abstractmethod
    def _score(self, data: object) -> AnyScore: ...

    @property
    def _family(self) -> Family:
        """The formula's family, with any parameter of its own that the fit estimated."""
        fitted = self._estimate.likelihood
        return fitted if isinstance(fitted, Family) else self._formula.family

    @property
    def _subject(self) -> type | PairOf | None:
        """The type of record that the model's stats are of, or None if they go by column names."""
        return None if self._data._subject in (Row, PairOf(Row)) else self._data._subject

    def _fitted_rows(self, more: Sequence[Term[R]] = ()) -> Table[R]:
        """Return the fitted rows, with any columns of a scan or a frame that `more` need."""
        if isinstance(self._data, Table) and self._is_complete is not None:
            return taken(self._with_frame_columns(self._data, more), self._is_complete)
        needed = [*self._formula.nodes, *(term._node for term in more)]
        rows: Table[R] = complete_rows(self._formula, in_memory(self._data, needed)).rows
        if len(rows) != self.n:
            raise FileError("The files have changed since the model was fitted; fit it again.")
        return rows

    def _with_frame_columns(self, table: Table[R], more: Sequence[Term[R]]) -> Table[R]:
        if self._frame is None or not more:
            return table
        nodes = [*self._formula.nodes, *(term._node for term in more)]
        wider = rows_in(table_from(self._frame.frame, nodes, self._conventions))
        if wider.height != len(table):  # such a column may show that some rows are totals
            return table
        further = [wider.frame[name] for name in wider.names if name not in table.columns]
        return with_rows(table, rows_in(table).with_columns(further))

    @cached_property
    def _fingerprint(self) -> int:
        """A number that tells this model from others, and is the same on every machine."""
        rows = fingerprint_of_rows(rows_in(self._data)) if isinstance(self._data, Table) else 0
        return fingerprint(self.title, self._family.name, self.n, rows)

    def _design(self) -> Design:
        return design_of(self._formula, self._basis, Scope(rows_in(self.rows)))

    def _as_term(self, argument: TermLike[R] | str) -> Term[R]:
        return respelled(
            term_for(argument, self._data._subject), self._data._subject, self._data.columns
        )

    # Finding terms among the columns of the design.

    def _term_columns(self) -> list[tuple[ExpandedTerm, range]]:
        """Return each term with the positions of its columns."""
        expansions = self._basis.expansions
        counts = (len(expansion.names()) for expansion in expansions)
        edges = accumulate(counts, initial=int(self._basis.intercept))
        return list(zip(expansions, starmap(range, pairwise(edges)), strict=True))

    def _column_of(self, argument: TermLike[R] | str) -> int:
        """Return the position of the one column that a name, a stat or `label.eq(level)` means."""
        names = self._basis.columns
        if isinstance(argument, str):
            return index_of_term(argument, names)
        term = self._as_term(argument)
        node = unnamed(term._node)
        for expansion, columns in self._term_columns():
            fitted = expansion.term
            if (
                canonical(fitted._node) == canonical(node)
                and expansion.cells is None
                and len(columns) == 1
            ):
                return columns[0]
            if isinstance(node, Member) and node.operands == (fitted._node,):
                return index_of_term(f"{fitted.name} = {show(node.keys[0])}", names)
        if any(isinstance(part, Member) for part in walk(node)):
            return index_of_term(term.name, names)
        raise FrozenropeError(f"There is no term {term.name!r}. {nearest(term.name, names)}")

    def _columns_of(self, argument: TermLike[R] | str) -> Sequence[int]:
        """Return the positions of all of a term's columns, or of the one column that is named."""
        term = None if isinstance(argument, str) else self._as_term(argument)
        name = argument.strip().casefold() if isinstance(argument, str) else None
        for expansion, columns in self._term_columns():
            if name == expansion.term.name.casefold():
                return columns
            if term is not None and factor_set(term) == factor_set(expansion.term):
                return columns
        for bundle in self._formula.bundles:
            if bundle == term or bundle.name == argument:
                raise FrozenropeError(
                    f"This test isn't valid for {bundle.name}, because its coefficients are "
                    "penalised. Fit a spline in its place, or compare models with cross_validate."
                )
        return [self._column_of(argument)]

    def _for_each_outcome(self, columns: Iterable[int]) -> list[int]:
        """Return the positions of some columns' coefficients. Each outcome has its own set."""
        starts = range(0, len(self.terms), max(len(self._basis.columns), 1))
        return [start + column for start, column in product(starts, columns)]

    def _require_testable(self, columns: Sequence[int]) -> None:
        in_ridges = (stat.name for ridge in self._basis.ridges for stat in ridge.stats)
        penalised = {*self._basis.smooth_terms, *in_ridges}
        names = self._basis.columns
        for column in columns:
            if names[column] in penalised:
                raise FrozenropeError(
                    f"This test doesn't hold for {names[column]}, which is part of a smooth or a "
                    "ridge; use compare or cross_validate."
                )
        if len(columns) > MAX_COVARIANCE_TERMS:
            remedy = "" if self._estimate.sandwich else "; use f_test"
            raise FrozenropeError(f"{len(columns):,} terms are too many for this test{remedy}.")

    def _require_no_untested_product(self, tested: set[int]) -> None:
        """Raise an error if a term is tested without its product with a label.

        The term's coefficient is then that of the label's reference level alone, so the test would
        depend on which level that is.
        """
        whole: list[Term[Never]] = []
        others: list[Term[Never]] = []
        for expansion, columns in self._term_columns():
            (whole if tested >= set(columns) else others).append(expansion.term)
        for term, wider in product(whole, others):
            further = factor_set(wider) - factor_set(term)
            if factor_set(term) < factor_set(wider) and any(is_label for _, is_label in further):
                raise FrozenropeError(
                    f"The model has {wider.name}, so a test of {term.name} alone would apply only "
                    f"to the reference level. Test both, as in test({term.name}, {wider.name}), or "
                    "use marginal_effect or contrast."
                )

    # The rest print the summary, or serve `compare` and `side_by_side`.

    def _blocks(self) -> Sequence[Block]:
        large_labels = (
            f"The {len(columns):,} terms of {name} are in .coefficient_table()."
            for name, columns in self._unprinted_labels().items()
        )
        sizes = (self._formula.sizes, self._formula.weights)
        return [
            *super()._blocks(),
            *large_labels,
            *self._warnings(),
            *dropped_line(self.rows_dropped, [term.name for term in sizes if term is not None]),
            *self._provenance.lines(),
        ]

    def _heading(self) -> Sequence[Block]:
        weights, provenance = self._formula.weights, self._provenance
        if weights is not None:
            provenance = provenance.narrowed(f"weighted by {weights.name}")
        return [self.title, provenance.headline(counted(self.n, "row"))]

    def _coefficient_cells(self, level: float) -> dict[str, Sequence[Cell]]:
        low, high = zip(*self.confidence_intervals(level), strict=True)
        return {
            "term": self.terms,
            "estimate": self.coefficients,
            "standard_error": self.standard_errors,
            "z" if (self._term_dfs == math.inf).all() else "t": self.t_values,
            "p_value": self.p_values,
            "low": low,
            "high": high,
            "vif": (math.nan, *self.vif) if self.has_intercept else self.vif,
        }

    def _unprinted_labels(self) -> dict[str, range]:
        """Return the terms that have too many levels to print, with their columns' positions."""
        return {
            expansion.term.name: columns
            for expansion, columns in self._term_columns()
            if expansion.cells is not None and len(columns) > MAX_PRINTED_LEVELS
        }

    def _printed_terms(self) -> Sequence[int]:
        hidden = set(toolz.concat(self._unprinted_labels().values()))
        straight_parts = self.smooth_terms
        return self._for_each_outcome(
            column
            for column, name in enumerate(self._basis.columns)
            if column not in hidden and name not in straight_parts
        )

    def _spline_terms(self) -> Collection[str]:
        return {
            name
            for expansion in self._basis.expansions
            if any(isinstance(factor, Spline) for factor in expansion.factors)
            for name in expansion.names()
        }

    def _effective_dfs(self) -> dict[str, float]:
        """Return the effective degrees of freedom of each ridge and smooth, by its name."""
        basis = self._basis
        linear_predictors = len(self.terms) // max(len(basis.columns), 1)
        unpenalised = [(ridge.name, 0) for ridge in basis.ridges]
        unpenalised += [(s.term.name, len(basis.straight_names(s))) for s in basis.smooths]
        return {
            name: df + linear_predictors * straight
            for (name, straight), df in zip(
                unpenalised, self._estimate.penalties.effective_dfs, strict=True
            )
        }

    def _penalty_lines(self) -> Sequence[Block]:
        dfs = self._effective_dfs()
        if not dfs:
            return []
        in_all = f"{self.effective_terms:.2f} effective terms in all"
        if self.n - self.effective_terms < 1:
            in_all += (
                ". That is about one for each row, so judge the model only on rows that it was not "
                "fitted on."
            )
        return [
            *(f"{name}: {df:.2f} effective degrees of freedom" for name, df in dfs.items()),
            in_all,
        ]

    def _warnings(self) -> list[str]:
        return []

    def _comparison_measures(self) -> Sequence[str]:
        """Return the attributes that `compare` shows, if every model has them."""
        return ["aic", "bic"]
