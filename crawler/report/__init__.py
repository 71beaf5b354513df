"""The report: one HTML page that needs nothing else, and runs nothing."""
