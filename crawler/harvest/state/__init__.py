"""What is in memory about one source. Only this folder changes its rows."""
