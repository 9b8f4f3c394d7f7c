# Time gamlss's three families, and report their percentiles of the held-out rows.
# Usage: Rscript gamlss.R REPORT.json TRAIN.csv HOLDOUT.csv MAXIMUM
suppressMessages(library(gamlss))
arguments <- commandArgs(trailingOnly = TRUE)
read_rows <- function(path) read.csv(path, stringsAsFactors = TRUE)[c("raw", "age", "sex")]
train <- read_rows(arguments[2])
holdout <- read_rows(arguments[3])
max_score <- as.integer(arguments[4])
seconds <- 0

compute_percentiles <- function(family) {
  response <- if (family == "BB") quote(cbind(raw, max_score - raw)) else quote(raw)
  call <- bquote(gamlss(.(response) ~ pb(age) + sex, ~ pb(age), family = .(family),
                        data = train, n.cyc = 100, trace = FALSE))
  seconds <<- seconds + system.time(fit <- eval(call))[["elapsed"]]
  parameters <- predictAll(fit, newdata = holdout[c("age", "sex")], data = train)
  parameters <- parameters[intersect(names(parameters), c("mu", "sigma", "nu", "tau"))]
  100 * if (family == "BB") {
    pBB(holdout$raw, parameters$mu, parameters$sigma, max_score) -
      dBB(holdout$raw, parameters$mu, parameters$sigma, max_score) / 2
  } else {
    do.call(paste0("p", family), c(list(holdout$raw), parameters))
  }
}
output <- lapply(c("NO", "SHASHo", "BB"), compute_percentiles)
jsonlite::write_json(list(seconds = seconds, output = output), arguments[1],
                     auto_unbox = TRUE, digits = NA)
