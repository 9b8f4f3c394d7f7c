# Prints the reference values of test_ratings.py: the likelihood ratio, its df and the Wald χ² of the
# first two of six PI20 items by sex, with the first item's ratings capped at 3.
# Usage: Rscript mirt_ratings_reference.R pi20.csv
suppressMessages(library(mirt))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
x <- table[c("PI1", "PI2", "PI4", "PI5", "PI6", "PI7")]
x$PI1 <- pmin(x$PI1, 3)
for (item_type in c("graded", "gpcm")) {
  fit <- function(anchors, ...) {
    multipleGroup(x, 1, factor(table$Sex), item_type, TOL = 1e-6, verbose = FALSE,
                  invariance = c(anchors, "free_means", "free_var"), ...)
  }
  equal <- fit(names(x))
  for (item in 1:2) {
    free <- fit(names(x)[-item], SE = TRUE)
    parameters <- c("a1", paste0("d", seq_len(max(x[[item]]) - 1)))
    test <- DIF(free, parameters, items2test = item, Wald = TRUE, verbose = FALSE)
    cat(item_type, item, anova(equal, free)$X2[2], test$df, test$W, "\n")
  }
}
