"""The schema, its views and the transactions on them."""
