"""How batters age. Only the best play when very young or old, which hides it from a naive fit."""

from frozenrope import Batter, BatterSeason, Model, Plot, batters, fit, lines

regulars = batters(1990, 2024).where(Batter.plate_appearances >= 100)
ageing = [Batter.age, Batter.age**2]
naive = fit(Batter.woba, ageing, regulars, weights=Batter.plate_appearances)
within = fit(Batter.woba, [*ageing, Batter.player], regulars, weights=Batter.plate_appearances)

AGES = range(20, 42)


def peak(model: Model[BatterSeason]) -> float:
    return -model[Batter.age].estimate / (2 * model[Batter.age**2].estimate)


def curve(model: Model[BatterSeason], title: str) -> Plot:
    """Points of wOBA above or below a 27-year-old's."""
    bend = model[Batter.age**2].estimate
    heights = [1000 * bend * ((age - peak(model)) ** 2 - (27 - peak(model)) ** 2) for age in AGES]
    return lines(AGES, heights, title=title)


chart = (
    (curve(naive, "all seasons together") + curve(within, "with a term for each player"))
    .titled("Ageing, 1990-2024")
    .labelled(x="age", y="points of wOBA, against age 27")
)

print(chart)
print(f"The naive peak is at {peak(naive):.2f}, and each player's own at {peak(within):.2f}.")
