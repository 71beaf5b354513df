"""Reaches past a return limit with operators, ranges and choices, and proves what it can."""
