# Rscript peers.R TASK DATA.csv ARGUMENTS...: prints the seconds that R takes, and its fit.
arguments <- commandArgs(trailingOnly = TRUE)
x <- as.matrix(read.csv(arguments[2], header = FALSE))
numbers <- as.numeric(arguments[-(1:2)])
set.seed(1)
for (name in c("mclust", "cluster", "kohonen", "fpc")) suppressMessages(library(name, character.only = TRUE))

quantisation <- function(map) mean(sqrt(map$distances))
tasks <- list(
  kmeans = function() suppressWarnings(kmeans(x, numbers[1], nstart = 1000, iter.max = 100))$tot.withinss,
  mclust = function() max(mclustBIC(x, G = numbers, verbose = FALSE), na.rm = TRUE),
  ratio_test = function() {
    which(mclustBootstrapLRT(x, "VVV", nboot = 99, maxG = numbers[1], verbose = FALSE)$p.value > 0.05)[1]
  },
  agnes = function() max(agnes(dist(x) / sqrt(ncol(x)), method = "flexible", par.method = 0.625)$height),
  som_online = function() quantisation(som(x, somgrid(16, 16, "hexagonal"), rlen = 10)),
  som_batch = function() quantisation(som(x, somgrid(16, 16, "hexagonal"), rlen = 10, mode = "pbatch", cores = 2)),
  clusterboot = function() {
    mean(clusterboot(x, B = 100, clustermethod = kmeansCBI, krange = numbers[1], runs = 10, multipleboot = TRUE, count = FALSE)$bootmean)
  },
  # Columns: the data set, the true cluster, then the variables.
  greve = function() {
    mean(sapply(split(seq_len(nrow(x)), x[, 1]), function(rows) {
      y <- x[rows, -(1:2)]
      models <- c("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "EEV", "VEV", "VVV")
      found <- list(
        Mclust(y, G = 4, modelNames = models, verbose = FALSE)$classification,
        suppressWarnings(kmeans(y, 4, nstart = 1000, iter.max = 100))$cluster,
        cutree(hclust(dist(y), "ward.D2"), 4)
      )
      mean(sapply(found, adjustedRandIndex, x[rows, 2]))
    }))
  }
)
seconds <- system.time(fit <- tasks[[arguments[1]]]())[["elapsed"]]
cat(sprintf("[%.6f, %.12g]\n", seconds, fit))
