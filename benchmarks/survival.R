# Rscript survival.R cohort.csv repeats
# Prints the CPU seconds of preparation; then svycoxph's least, and the groups' coefficients and errors.
suppressMessages(library(survey))
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1])
d$group[d$group < 0] <- NA
design <- subset(svydesign(~unit, strata = ~stratum, weights = ~weight, nest = TRUE, data = d), !is.na(group))
cat(sum(proc.time()[1:2]), "\n")
flush(stdout())
seconds <- Inf
for (i in seq_len(as.integer(arguments[2]))) {
  taken <- system.time(fit <- svycoxph(Surv(years, dead) ~ factor(group) + age + female + income, design))
  seconds <- min(seconds, taken[["user.self"]] + taken[["sys.self"]])
}
cat(sprintf("%.15g", c(seconds, coef(fit)[1:3], SE(fit)[1:3])))
