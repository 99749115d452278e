"""From typed columns to their roles, the rows that belong together, and notes."""
