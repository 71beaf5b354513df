"""Finds out, once, how a site is searched. Its result is a SiteProfile."""
