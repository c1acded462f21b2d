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

dated <- transform(iris, day = as.Date("2020-01-01") + seq_len(150)^2 %% 700)
dated$start <- rev(dated$day)
dated$time <- as.POSIXct("2020-01-01", tz = "UTC") + 3600 * seq_len(150)^2
keep("days", lda(
  Species ~ as.numeric(day) + I(start > as.Date("2020-09-01")) + Sepal.Width, dated
), dated)
keep("seconds", lda(Species ~ as.numeric(time) + Sepal.Width, dated), dated)

saveRDS(do.call(qda, list(as.numeric(Species) ~ Sepal.Width, iris)), "embedded.rds")
own <- function(x) log(x)
saveRDS(lda(Species ~ own(Sepal.Width), iris), "foreign.rds")
coded <- transform(iris, wide = factor(as.numeric(Sepal.Width > 3)))
contrasts(coded$wide) <- contr.sum(2)
saveRDS(lda(Species ~ wide + Petal.Width, coded), "contrasts.rds")
saveRDS(lda(Species ~ ., iris, CV = TRUE), "cv.rds")
