"""The age at which Mickey Mantle's OPS peaked."""

from frozenrope import Batter, batters, fit, plot

model = fit(Batter.ops, on=[Batter.age, Batter.age**2], data=batters().find("Mickey Mantle"))
_, linear, square = model.coefficients
print(plot(model))
print(f"peak age: {-linear / (2 * square):.2f}")
