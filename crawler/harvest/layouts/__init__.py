"""Has the source compare its pages as they come, and keeps the stored rows in step with that."""
