"""From a file to a dataset: readers give a grid of text, and everything after that is shared."""
