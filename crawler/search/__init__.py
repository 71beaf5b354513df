"""Speaking to one source: finding how it is searched, submitting queries and paging."""
