"""Reaches past a return limit with operators, ranges and choices, and proves what it can."""

from crawler.strategy.operators.planner import Operators

__all__ = ["Operators"]
