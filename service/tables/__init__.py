"""From a file or a frame to a dataset: each format gives a grid, and everything after that is shared."""
