"""The two pages, put together, and the server behind them."""
