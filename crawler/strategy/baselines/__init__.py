"""The methods that Lu and Wang survey. The constants fill in what their paper leaves open."""
