# R's answers for tests/models/test_conformance.py, printed as tests/models/conformance.csv is.
# Its argument is a CSV file of the ROWS in tests/models/conformance_data.py.
suppressMessages({library(lme4); library(mgcv)})
rows <- read.csv(commandArgs(TRUE)[1])
rows$g <- factor(rows$g)
at <- data.frame(x = 0.5, size = 10)
responses <- list(
  "normal" = list("level ~", gaussian()),
  "binomial" = list("won ~", binomial()),
  "binomial sized" = list("cbind(hits, size - hits) ~", binomial()),
  "poisson" = list("runs ~", poisson()),
  "poisson sized" = list("runs ~ offset(log(size)) +", poisson())
)
terms <- c(plain = "x", shrunk = "x + (1 | g)", smooth = "s(x, bs = 'cr', k = 18)")

# Coefficients, their errors, the log likelihood, and the error of eta at x = 0.5.
figures <- function(model, b, v) c(b, sqrt(diag(v)), logLik(model), sqrt(c(1, .5) %*% v %*% c(1, .5)))

for (name in names(responses)) for (kind in names(terms)) for (weights in c("equal", "weighted")) {
  rows$weight <- if (weights == "equal") 1 else rows$w
  family <- responses[[name]][[2]]
  formula <- as.formula(paste(responses[[name]][[1]], terms[kind]))
  if (kind == "plain") {
    model <- glm(formula, family, rows, weights = weight, control = glm.control(1e-13, 100))
    found <- figures(model, coef(model), vcov(model))
  } else if (kind == "shrunk") {
    model <- if (name == "normal") lmer(formula, rows, weights = weight) else
      glmer(formula, rows, family, weights = weight, control = glmerControl(tolPwrss = 1e-13))
    found <- c(figures(model, fixef(model), as.matrix(vcov(model))), sqrt(VarCorr(model)$g[1]))
  } else {
    model <- gam(formula, family, rows, weights = weight, method = "REML")
    eta <- predict(model, at, se.fit = TRUE)
    found <- c(family$linkinv(eta$fit), eta$se.fit, sum(model$edf))
  }
  cat(name, kind, weights, signif(found, 7), sep = ",")
  cat("\n")
}
