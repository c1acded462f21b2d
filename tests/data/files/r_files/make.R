# Writes the files beside it: run Rscript make.R in this folder.
people <- data.frame(
  size = factor(c("small", NA, "large"), levels = c("small", "large", "huge"), ordered = TRUE),
  town = factor(c("Zürich", "None", "Zürich")),
  x = c(0.1 + 0.2, NA, -1), n = 1:3, k = c(1L, NA, 3L),
  flag = c(TRUE, NA, FALSE), note = c("a", NA, "c"),
  day = as.Date(c("2024-01-31", NA, "1960-02-01"))
)
saveRDS(people, "people.rds")
tibble <- structure(people, class = c("tbl_df", "tbl", "data.frame"))
named <- data.frame(x = c(1, 3), row.names = c("a", "b"))
named$scaled <- scale(named$x, scale = FALSE)
grid <- cbind(u = c(1, 2), v = c(3, NA))
constant <- 1
save(tibble, named, grid, constant, file = "several.rda", compress = "xz")
save(people, constant, file = "one.RData")
saveRDS(1:3, "vector.rds")
