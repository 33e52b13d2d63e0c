"""Postings in immutable segments: cached for the saved files, and in memory for open buffers."""
