"""Sends searches and turns their pages, by a SiteProfile."""
