"""Many sources, their schedules and budgets, on one worker or several."""
