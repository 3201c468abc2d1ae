"""Our own method: each event regressed by its own amount, and the rest learned from earlier years.

For every earlier season we know both what a player's three before it said, and what he then did.
One weighted fit for each event turns the first into the second. The constants were chosen on
1975-2009, where the error changes little with them.
"""

from collections.abc import Mapping, Sequence

from attrs import frozen

from frozenrope.baseball.learning import model_of
from frozenrope.baseball.projecting.history import (
    AGE,
    BACK,
    PLAYER,
    TARGET,
    TIME,
    WEIGHT,
    YEAR,
    looking_back,
    surplus,
)
from frozenrope.core import FitError
from frozenrope.tables.rows import Row
from frozenrope.tables.stats import Stat, column, when
from frozenrope.tables.verbs import Table

NEXT_TIME, NEXT_FULL_TIME = column("next time"), column("next full time")
IS_REGULAR = column("in his job").or_else(0) >= 0.5  # and not a pitcher at bat, or the reverse
FEWEST_ROWS = 1_000  # to learn from
RAREST = 0.05  # of the league's rate
PRIME = 28


@frozen
class Method:
    weights: Sequence[float]
    priors: Mapping[str, float]  # for each event, how much of the league's average is added
    telling: Sequence[str]  # the events that say something of all the others
    lately: Mapping[str, float]  # those whose last season alone says more, with their priors
    traits: Sequence[str]

    def rates(self, stints: Table[Row], events: Sequence[str], year: int) -> Table[Row]:
        """Each player's playing time, and his rate of each event."""
        past = self._past(stints, events)
        earlier, ahead = past.where(NEXT_TIME > 0), past.where(TARGET.eq(year))
        regulars, others = earlier.where(IS_REGULAR), earlier.where(~IS_REGULAR)
        last_year, terms = stints.where(YEAR.eq(year - 1)), self._terms(regulars)

        def rate(event: str) -> Stat[Row]:
            own, gap = column(event), column(f"next {event}")
            learned = _learned(
                gap, terms if event in self.telling else [*terms, own], regulars, own, NEXT_TIME
            )
            of_others = (0 * own + gap.average(weights=NEXT_TIME)(others)).or_else(0)
            league = column(f"major {event}").max()(last_year)
            return (
                (league + when(IS_REGULAR, learned, of_others))
                .clip(low=RAREST * league)
                .named(event)
            )

        recent = 0.5 * column("time 1") + 0.1 * column("time 2")
        older = [column("time 2"), column("time 3")]
        as_before = column("time 1").clip(low=recent)
        time = _learned(NEXT_FULL_TIME, [*terms, *older], regulars, as_before, None)
        if len(regulars) >= FEWEST_ROWS:  # a line runs on past what anyone plays
            time = time.clip(*(NEXT_FULL_TIME.quantile(q)(regulars) for q in (0.05, 0.99)))
        in_all = when(IS_REGULAR, time, recent).clip(low=1)
        return ahead.select(PLAYER, in_all.named("time"), *map(rate, events))

    def _past(self, stints: Table[Row], events: Sequence[str]) -> Table[Row]:
        """What each player's last three seasons said, beside what he then did."""
        said = looking_back(
            stints,
            self.weights,
            *(surplus(event, self.priors[event]).named(event) for event in events),
            *(surplus(e, k, BACK.eq(1)).named(f"last {e}") for e, k in self.lately.items()),
            *(
                column(each).average(weights=WEIGHT * (TIME + 1)).named(each)
                for each in (*self.traits, "in his job")
            ),
            (WEIGHT * TIME).total().named("seen"),
        )
        gaps = {event: column(event) - column(f"major {event}") * TIME for event in events}
        did = stints.summarise(
            TIME.total().named("next time"),
            column("full time").total().named("next full time"),
            *((gap.total() / TIME.total()).named(f"next {event}") for event, gap in gaps.items()),
            by=[PLAYER, YEAR],
        )
        return said.lookup(did, on=[PLAYER, TARGET], right_on=[PLAYER, YEAR])

    def _terms(self, regulars: Table[Row]) -> list[Stat[Row]]:
        """Every term that varies, since some counts were not kept in some eras."""
        age, seen = AGE.or_else(PRIME) - PRIME, column("seen")
        named = (*self.telling, *(f"last {each}" for each in self.lately), *self.traits, "time 1")
        terms = [
            *(column(name).or_else(0) for name in named),
            age,
            age.clip(low=0),
            seen / (seen + 400),
        ]
        return [term for term in terms if term.standard_deviation()(regulars) > 1e-9]


def _learned(
    y: Stat[Row],
    on: Sequence[Stat[Row]],
    rows: Table[Row],
    otherwise: Stat[Row],
    weights: Stat[Row] | None,
) -> Stat[Row]:
    """A fit's prediction, or a plainer one in an era that has too little to learn from."""
    if (~y.is_missing()).count()(rows) < FEWEST_ROWS:
        return otherwise
    try:
        return model_of(y, on, rows, weights=weights).predicted
    except FitError:
        return otherwise


FOR_BATTERS = Method(
    weights=(1, 0.7, 0.5),
    priors={
        "singles": 500,
        "doubles": 1200,
        "triples": 800,
        "home_runs": 250,
        "strikeouts": 80,
        "earned walks": 200,
        "intentional_walks": 400,
        "hit_by_pitch": 600,
        "sacrifice_hits": 400,
        "sacrifice_flies": 2000,
        "grounded_into_double_plays": 700,
        "stolen_bases": 150,
        "caught_stealing": 300,
        "driven in": 600,
        "others batted in": 600,
        "games": 200,
    },
    telling=(
        *("singles", "doubles", "triples", "home_runs", "strikeouts", "earned walks"),
        *("intentional_walks", "hit_by_pitch", "stolen_bases", "sacrifice_hits"),
        *("grounded_into_double_plays", "driven in", "others batted in", "games"),
    ),
    lately={},
    traits=("park", "is catcher", "is up the middle", "is a bat"),
)
FOR_PITCHERS = Method(
    weights=(1, 0.55, 0.35),
    priors={
        "hits in play": 1500,
        "home_runs_allowed": 1200,
        "walks": 300,
        "hit_batters": 800,
        "strikeouts": 120,
        "earned_runs": 900,
        "unearned runs": 2000,
        "retired": 2000,
        "games_started": 30,
        "reliefs": 30,
        "saves": 100,
        "wins": 1000,
        "losses": 1000,
    },
    telling=(
        *("hits in play", "home_runs_allowed", "walks", "hit_batters", "strikeouts"),
        *("earned_runs", "unearned runs", "games_started", "saves"),
    ),
    lately={"strikeouts": 150, "earned_runs": 600, "games_started": 30},
    traits=("park", "league's excess"),
)
