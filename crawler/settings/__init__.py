"""What the user says about a source."""
