"""How well each method does on unseen rows, and with how many columns."""
