"""Reading what was asked: its intent, its names and paths, and the terms to look up."""
