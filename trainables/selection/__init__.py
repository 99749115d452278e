"""Selection rules, one class each, and the rankings behind them."""
