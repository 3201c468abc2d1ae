"""Do umpires give harder throwers fewer calls? An analysis that is typed from end to end.

Usage: python typed_analysis.py FILE, where the file is a Baseball Savant search of single pitches.
"""

import sys

from frozenrope import (
    ChanceModel,
    Column,
    Fold,
    FrozenropeError,
    Line,
    Model,
    Plot,
    Record,
    Table,
    count,
    fit,
    fold,
    heading,
    heat_map,
    into,
    linear_regression,
    panels,
    pipe,
    plot,
    read_table,
    smooth,
    summarise,
    where,
)


class Pitch(Record):
    pitcher: Column[int]
    kind: Column[str | None] = heading("pitch_type")
    speed: Column[float | None] = heading("release_speed")
    call: Column[str] = heading("description")
    x: Column[float | None] = heading("plate_x")
    z: Column[float | None] = heading("plate_z")


class Calls(Record):
    """How a pitcher's taken pitches were called."""

    pitcher: Column[int]
    taken: Column[int]
    strikes: Column[int]
    expected: Column[float]


class Fastball(Record):
    pitcher: Column[int]
    speed: Column[float]


class Arm(Calls):
    """His calls, beside the speed of his fastball."""

    speed: Column[float]


FEWEST_TAKEN = 200

is_strike = Pitch.call.eq("called_strike").named("a called strike")
is_taken = Pitch.call.is_in(["called_strike", "ball", "blocked_ball"])
is_tracked = ~(Pitch.x + Pitch.z + Pitch.speed).is_missing()
gained = (100 * (Arm.strikes - Arm.expected) / Arm.taken).named("strikes gained in 100")

# The chapter's line, as a fold. It counts each pitcher equally, where the model weights them.
line: Fold[Arm, Line] = fold(linear_regression, Arm.speed, gained)


def zone_of(pitches: Table[Pitch]) -> ChanceModel[Pitch]:
    """The chance of a called strike, from where the pitch was alone."""
    return fit(is_strike, on=[smooth(Pitch.x, Pitch.z)], data=pitches.where(is_taken))


def calls_of(zone: ChanceModel[Pitch]) -> Table[Calls]:
    return pipe(
        zone.rows,
        summarise(
            taken=count(),
            strikes=is_strike.count(),
            expected=zone.predicted.total(),
            by=Pitch.pitcher,
        ),
        into(Calls),
    )


def fastballs_of(pitches: Table[Pitch]) -> Table[Fastball]:
    return pipe(
        pitches,
        where(Pitch.kind.is_in(["FF", "SI"])),
        summarise(speed=Pitch.speed.average(), by=Pitch.pitcher),
        into(Fastball),
    )


def arms_of(calls: Table[Calls], fastballs: Table[Fastball]) -> Table[Arm]:
    """The pitchers who throw a fastball, and had enough pitches taken."""
    regulars = calls.where(Calls.taken >= FEWEST_TAKEN)
    return regulars.join(fastballs, on=Calls.pitcher, right_on=Fastball.pitcher).into(Arm)


def effect_of_speed(arms: Table[Arm]) -> Model[Arm]:
    return fit(gained, on=[Arm.speed], data=arms, weights=Arm.taken)


def report(arms: Table[Arm], model: Model[Arm]) -> str:
    (gradient, _), pitchers = line.zip(count())(arms)
    low, high = model[Arm.speed].interval()
    luckiest = arms.top(1, model.residual)[0]
    return "\n".join(
        [
            f"Among {pitchers:.0f} pitchers, each mile an hour changes the strikes in 100 pitches",
            f"by {model[Arm.speed].estimate:.3f} ({low:.3f} to {high:.3f}), "
            f"or by {gradient:.3f} if each pitcher counts equally.",
            f"Pitcher {luckiest.pitcher} gained most for his speed: {luckiest.strikes} strikes, "
            f"where {luckiest.expected:.1f} were expected.",
        ]
    )


def study(path: str) -> Plot:
    pitches = read_table(path, record=Pitch).where(is_tracked)
    zone = zone_of(pitches)
    arms = arms_of(calls_of(zone), fastballs_of(pitches))
    model = effect_of_speed(arms)
    print(report(arms, model), end="\n\n")
    return panels([heat_map(zone), plot(model)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(study(sys.argv[1]))
    except FrozenropeError as error:
        sys.exit(f"error: {error}")
