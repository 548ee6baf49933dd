"""Published results in percent, as a tutorial's survey of reasoning with memory quotes them."""

# Le, Tran and Venkatesh (2020), Table 3, by task and size. None stands for a mix of sizes.
TABLE_COLUMNS = (
    ("convex_hull", 5),
    ("convex_hull", 10),
    ("tsp", 5),
    ("tsp", 10),
    ("small_paths", None),
    ("spanning_tree", None),
)
TABLE = {
    "lstm": (89.15, 82.24, 73.15, 62.13, 72.38, 80.11),
    "attention_lstm": (89.92, 85.22, 71.79, 55.51, 76.70, 73.40),
    "dnc_with_numbers": (89.42, 79.47, 73.24, 61.53, 83.59, 82.24),
    "rmc": (93.72, 81.23, 72.83, 37.93, 66.71, 74.98),
    "stm": (96.85, 91.88, 73.96, 69.43, 93.43, 94.77),
}
# Velickovic et al. (2020): reachability by nodes, as the mean over steps and at the last step.
REACHABILITY = {
    "mpnn_max": {20: (100.0, 100.0), 50: (100.0, 100.0), 100: (99.92, 99.80)},
    "mpnn_mean": {20: (100.0, 100.0), 50: (61.05, 57.89), 100: (27.17, 21.40)},
    "mpnn_sum": {20: (99.66, 100.0), 50: (94.25, 100.0), 100: (94.72, 98.63)},
    "gat": {20: (93.28, 99.86), 50: (93.97, 100.0), 100: (92.34, 99.97)},
}
