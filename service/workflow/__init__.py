"""From settings and a table to a `Study`, and from its result to a folder: run, resume, pick, compare and sync."""
