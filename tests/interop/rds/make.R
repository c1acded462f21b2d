# Writes the .rds files in this folder, and beside each what R prints and predicts for iris.
# Run it here: Rscript make.R
library(MASS)
library(splines)

keep <- function(name, fit, new = iris, ...) {
  saveRDS(fit, paste0(name, ".rds"), ...)
  writeLines(capture.output(print(fit)), paste0(name, ".txt"))
  posterior <- predict(fit, new)$posterior[seq(1, 150, 10), ]
  write.csv(posterior, paste0(name, ".csv"), row.names = FALSE)
}

keep("lda", lda(Species ~ ., iris, prior = c(0.2, 0.3, 0.5)))
keep("qda", qda(Species ~ ., datasets::iris, method = "mle"), compress = "xz")
keep("matrix", lda(iris[1:4], iris$Species), iris[1:4], ascii = TRUE, version = 2)
keep("terms", lda(
  Species ~ poly(Sepal.Length, 2) + scale(Sepal.Width) * cut(Petal.Width, c(0, 1.5, 3)) +
    ns(Petal.Length, 2) + I(Sepal.Width > 3) + ordered(round(Sepal.Length / 2)),
  iris
))
within_function <- function(data, degree, unused = stop("never evaluated")) {
  lda(Species ~ poly(Sepal.Width, degree) + Petal.Width, data)
}
keep("function", within_function(iris, 3))

saveRDS(do.call(qda, list(as.numeric(Species) ~ Sepal.Width, iris)), "embedded.rds")
own <- function(x) log(x)
saveRDS(lda(Species ~ own(Sepal.Width), iris), "foreign.rds")
coded <- transform(iris, wide = factor(as.numeric(Sepal.Width > 3)))
contrasts(coded$wide) <- contr.sum(2)
saveRDS(lda(Species ~ wide + Petal.Width, coded), "contrasts.rds")
saveRDS(lda(Species ~ ., iris, CV = TRUE), "cv.rds")
