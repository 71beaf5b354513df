"""Shows what a harvest stores beside what the site sent, as one HTML page."""
