"""The methods that Lu and Wang survey. docs/paper.md says where each had a detail left open."""
