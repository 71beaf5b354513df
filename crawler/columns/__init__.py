"""The fields of documents as typed columns."""
