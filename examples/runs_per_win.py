"""How many runs, scored or saved, buy one more win."""

from frozenrope import Team, fit, teams

model = fit(Team.win_percentage, on=[Team.run_differential], data=teams(2001, 2016))
print(model)
print(f"runs per win, in a 162-game season: {1 / (162 * model.line.gradient):.2f}")
