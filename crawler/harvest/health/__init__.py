"""Every check of whether the site is broken, so that failure never passes for the end."""
