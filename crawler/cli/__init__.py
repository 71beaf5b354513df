"""Arguments in, tables out. Commands import what they need when run, to start quickly."""
