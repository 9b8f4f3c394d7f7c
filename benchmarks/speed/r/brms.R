# Compile the BFRT paper's model, or time its sampling. They are two processes, so that neither
# the compiler's time nor its memory counts. Usage: Rscript brms.R REPORT.json compile|sample DATA.csv
suppressMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
# Debian's BH package has no headers of its own.
if (!dir.exists(system.file("include", "boost", package = "BH"))) {
  rstan::rstan_options(boost_lib = "/usr/include",
                       eigen_lib = system.file("include", package = "RcppEigen"))
}
# conda-forge keeps TBB's headers beside R, where Stan does not look.
headers <- file.path(R.home(), "..", "..", "include")
if (dir.exists(file.path(headers, "..", "conda-meta"))) Sys.setenv(TBB_INC = normalizePath(headers))
output <- NULL
if (arguments[2] == "compile") {
  table <- transform(read.csv(arguments[3]), inverse = 1 / age, female = 1 * (sex == "female"))
  priors <- prior(normal(0, 150), coef = inverse) + prior(normal(0, 3), coef = female)
  model <- bf(raw ~ inverse + female, sigma ~ s(age))
  seconds <- system.time(saveRDS(brm(model, table, prior = priors, chains = 0), "brms.rds"))
} else {
  compiled <- readRDS("brms.rds")
  seconds <- system.time(fit <- brm(fit = compiled, chains = 4, iter = 2000, seed = 1, refresh = 0,
                                    cores = parallel::detectCores()))
  terms <- with(summary(fit), rbind(fixed, splines))
  coefficients <- terms[c("Intercept", "inverse", "female"), ]
  output <- list(ess = min(terms$Bulk_ESS), coefficient_ess = min(coefficients$Bulk_ESS),
                  estimates = coefficients$Estimate, sds = coefficients$Est.Error)
}
jsonlite::write_json(list(seconds = seconds[["elapsed"]], output = output), arguments[1],
                     auto_unbox = TRUE, digits = NA)
