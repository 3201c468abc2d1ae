"""Who truly struck out least in 2024, and the best season by OPS+ at each position."""

from frozenrope import Batter, bars, batters, fit, panels, plot_effects

year = batters(2024).where(Batter.plate_appearances > 0)
talent = fit(
    Batter.strikeouts, on=[], data=year, trials=Batter.plate_appearances, shrink=[Batter.player]
)
true_rate = talent.predicted.named("true rate")

qualified = batters(1901, 2025).where(Batter.qualified)
best = qualified.top(1, Batter.ops_plus, per=Batter.position)
ranked = best.sort_by(Batter.ops_plus, descending=True)

chart = panels(
    [
        plot_effects(talent, Batter.player, ends=6).titled("True strikeout talent, 2024"),
        bars(Batter.name, Batter.ops_plus, ranked).titled("The best season at each position"),
    ]
)

shown = Batter.name, Batter.plate_appearances, Batter.strikeout_rate, true_rate
print(year.bottom(5, true_rate).select(*shown), end="\n\n")
print(ranked.select(Batter.position, Batter.name, Batter.season, Batter.ops_plus), end="\n\n")
print(chart)
