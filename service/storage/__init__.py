"""What is kept on disk: the folders of studies and comparisons, and the formats of their files."""
