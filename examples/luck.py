"""Who won more than their runs deserved in 2025, whether that lasts, and what 2026 should bring."""

from frozenrope import Team, diagonal, fit, scatter, teams

luck = (Team.wins - Team.pythagorean * (Team.wins + Team.losses)).named("luck")
latest = teams(2025)

# A pair with 2020 in it would weigh 60 games as if they were 162.
pairs = teams(1998, 2025, exclude=[2020]).consecutive()
lasting = fit(luck.next, on=[luck.now], data=pairs)
ahead = fit(Team.win_percentage.next, on=[Team.pythagorean.now, luck.now], data=pairs)
wins_in_2026 = (162 * ahead.forecast).named("wins in 2026")

chart = (
    scatter(Team.pythagorean, Team.win_percentage, latest, colour=Team.league, label=abs(luck) > 4)
    + diagonal(title="as runs deserve")
).titled("Luck in 2025")

print(latest.select(Team.name, Team.wins, luck).top(3, "luck"), chart, sep="\n\n")
print(f"Of each lucky win, {lasting.line.gradient:.3f} comes back the next year.\n")
print(latest.select(Team.name, Team.wins, wins_in_2026).top(5, "wins in 2026"))
