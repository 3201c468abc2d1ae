"""Which batting rate best explains a team's runs, and how the best one did in 2025."""

from frozenrope import Team, compare, fit, teams

offense = teams(2000, 2024, exclude=[2020])  # 2020's totals cover only 60 games
rates = [Team.avg, Team.obp, Team.slg, Team.ops, Team.woba]
print(compare(fit(Team.runs, on=[rate], data=offense) for rate in rates))

model = fit(Team.runs, on=[Team.ops], data=offense)
low, high = model.prediction_interval({Team.ops: 0.781})
print(f"\n{model}\n")
print(f"At .781: {model.predict({Team.ops: 0.781}):.2f} runs (95%: {low:.2f} to {high:.2f})")
print(f"At .801: {model.predict({Team.ops: 0.801}):.2f} runs")

(dodgers,) = teams(2025).find("Dodgers")
print(
    f"The 2025 Dodgers: OPS {Team.ops(dodgers):.5f}, "
    f"predicted {model.predict(dodgers):.1f}, scored {dodgers.runs}"
)
print("All of 2025:", model.score(teams(2025)))
