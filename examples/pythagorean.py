"""The exponent k for which wins / losses = (runs / runs allowed) ** k."""

from frozenrope import Team, fit, log, teams

run_ratio = log(Team.runs / Team.runs_allowed)
model = fit(log(Team.wins / Team.losses), on=[run_ratio], data=teams(2001, 2022), intercept=False)
print(model)
print(f"exponent: {model[run_ratio].estimate:.8f}")
