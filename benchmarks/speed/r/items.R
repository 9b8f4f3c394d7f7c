# Time one job of mirt or lavaan.
# Usage: Rscript items.R REPORT.json JOB DATA.csv [ITEMS.csv [TIMEOUT]]
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[2]
suppressMessages(library(if (job == "wlsmv") "lavaan" else "mirt", character.only = TRUE))
table <- read.csv(arguments[3])
responses <- table[startsWith(names(table), "item_")]
time_expression <- function(code) seconds <<- system.time(code)[["elapsed"]]

output <- switch(job,
  calibrate = {
    time_expression(fit <- mirt(responses, 1, "3PL", SE = TRUE, verbose = FALSE))
    t(coef(fit, IRTpars = TRUE, simplify = TRUE)$items[, c("a", "b", "g")])
  },
  testlets = {
    target <- read.csv(arguments[4])$target
    factors <- paste0("S", seq_len(max(target)))
    model <- mirt.model(paste0(
      "G = 1-", length(target), "\nCOV = ", paste0(factors, "*", factors, collapse = ", "),
      "\nCONSTRAIN = ", paste0("(", seq_along(target), ", a1, a", target + 1, ")", collapse = ", ")
    ))
    # The limit is on CPU time, so a busy machine cannot lower the work that the bound stands for.
    timeout <- as.numeric(arguments[5])
    setTimeLimit(cpu = timeout)
    time_expression(fit <- tryCatch(
      bfactor(responses, target, model, itemtype = "3PL", verbose = FALSE),
      error = function(condition) if (!grepl("time limit", conditionMessage(condition))) stop(condition)
    ))
    setTimeLimit()
    if (is.null(fit)) {
      seconds <- timeout
      list()
    } else {
      diag(coef(fit, simplify = TRUE)$cov)[-1]
    }
  },
  eap = {
    published <- read.csv(arguments[4])
    template_rows <- rbind(head(responses, 200), 0)
    values <- mirt(template_rows, 1, "3PL", pars = "values")
    values$value[values$name == "a1"] <- published$a
    values$value[values$name == "d"] <- -published$a * published$b
    values$value[values$name == "g"] <- published$c
    # A tolerance of NaN keeps the parameters as they are given.
    model <- mirt(template_rows, 1, "3PL", pars = values, TOL = NaN, verbose = FALSE)
    time_expression(scores <- fscores(model, response.pattern = responses))
    scores[, "F1"]
  },
  explain = {
    time_expression(fit <- mirt(responses, 1, "3PL", covdata = table["sex"], formula = ~sex,
                                verbose = FALSE))
    coef(fit)$lr.betas[2, 1]
  },
  dif = {
    constraints <- c(names(responses), "free_means", "free_var")
    # One item's refit can fail, and in a single call that would lose the others' tests.
    time_expression({
      fit <- multipleGroup(responses, 1, table$sex, itemtype = "3PL", invariance = constraints,
                           verbose = FALSE)
      ratios <- sapply(seq_along(responses), function(item) tryCatch(
        DIF(fit, c("a1", "d"), scheme = "drop", items2test = item, verbose = FALSE)$X2,
        error = function(condition) NA_real_
      ))
    })
    ratios
  },
  wlsmv = {
    time_expression(fit <- efa(responses, 4, ordered = names(responses), rotation = "bigeomin",
                               se = "none"))
    unclass(fitMeasures(fit[[1]], c("chisq.scaled", "rmsea.scaled")))
  }
)
jsonlite::write_json(list(seconds = seconds, output = output), arguments[1],
                     auto_unbox = TRUE, digits = NA, na = "null")
