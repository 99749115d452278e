"""What a delivered model does with its columns: their contributions, their effect curves and any equation."""
