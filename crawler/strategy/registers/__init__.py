"""The strategy for registers: tables behind a form that matches values, and not prose."""
