"""How many wins a place in the playoffs takes, and what a payroll buys."""

from frozenrope import Team, fit, panels, plot, teams

a_place = Team.made_playoffs.named("a playoff place")
place = fit(a_place, on=[Team.wins], data=teams(1996, 2025, exclude=[2020]))
intercept, per_win = place.coefficients

spending = (Team.payroll / Team.payroll.average().over(Team.season)).named("payroll over average")
bought = fit(Team.win_percentage, on=[spending], data=teams(2000, 2016))

chart = panels([plot(place), plot(bought)])

print(place, bought, chart, sep="\n\n")
print(f"The chance is even at {-intercept / per_win:.1f} wins,", end=" ")
print(f"and {place.predict({Team.wins: 88}):.6f} at 88.")
print(f"Twice the average payroll buys {162 * bought.line.gradient:.1f} more wins.")
