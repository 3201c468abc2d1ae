"""What each event is worth in runs."""

from frozenrope import Team, fit, plot_coefficients, teams

hits = [Team.singles, Team.doubles, Team.triples, Team.home_runs]
events = [*hits, Team.walks, Team.stolen_bases, Team.caught_stealing]
model = fit(Team.runs_per_game, on=list(map(Team.per_game, events)), data=teams(2000, 2014))
print(model, end="\n\n")
print(plot_coefficients(model))
