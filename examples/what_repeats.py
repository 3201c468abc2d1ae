"""How much of a batter's rate carries over from one season to the next."""

from frozenrope import Batter, BatterSeason, Stat, batters, consecutive, fit, pipe, where

regulars = pipe(batters(2001, 2025), where(Batter.at_bats >= 350), consecutive)


def carry_over(rate: Stat[BatterSeason]) -> str:
    model = fit(rate.next, on=[rate.now], data=regulars)
    return f"{rate.name:<15} gradient {model.line.gradient:.2f}, R2 {model.r_squared:.2f}"


print(f"{len(regulars):,} pairs of seasons with 350 at-bats or more in both")
print(*map(carry_over, [Batter.strikeout_rate, Batter.walk_rate, Batter.iso, Batter.avg]), sep="\n")
