"""From a file or a frame to a dataset: `read` gives typed columns, and `audit` says what each is for."""
