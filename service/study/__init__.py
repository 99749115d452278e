"""A study: its folder and journal, the searches in it, and the result that they give."""
