"""Sites that need JavaScript: a real browser finds their API, or searches and renders in a tab."""
