# Lord's and Raju's tests from R's mirt, for the expected values in test_lord.py and test_raju.py.
# Usage: Rscript mirt_reference.R DATA.csv ITEM_COUNT
# The items are the first ITEM_COUNT columns, and the group (0 or 1) is the last column.
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
responses <- table[, seq_len(as.integer(arguments[2]))]
group <- factor(table[[ncol(table)]])
cat("mirt", format(packageVersion("mirt")), "\n")

for (item in 1:6) {
  fit <- multipleGroup(responses, 1, group, "2PL", SE = TRUE, TOL = 1e-7, verbose = FALSE,
                       invariance = c(names(responses)[-item], "free_means", "free_var"))
  values <- mod2values(fit)
  values <- values[values$item == names(responses)[item] & values$est, ]
  covariance <- vcov(fit)
  # The columns of a and d in the reference group, and then in the focal group.
  columns <- match(paste(values$name, values$parnum, sep = "."), colnames(covariance))
  contrast <- matrix(0, 2, ncol(covariance))
  contrast[, columns] <- cbind(-diag(2), diag(2))
  lord <- wald(fit, contrast)

  integrate_area <- function(p) {
    difference <- function(theta) plogis(p[1] * theta + p[2]) - plogis(p[3] * theta + p[4])
    integrate(difference, -Inf, Inf, rel.tol = 1e-10)$value
  }
  area <- DeltaMethod(integrate_area, values$value, covariance[columns, columns])
  cat(sprintf("%s Lord %.4f p %.5f area %.4f z %.4f\n", names(responses)[item],
              lord$W, lord$p, area$fn_par, area$fn_par / area$se))
}
