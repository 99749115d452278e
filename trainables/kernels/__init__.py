"""Compiled models. Their tables are float32, with a row for each column and a sample in each position of it."""
