"""From a parsed query to ranked places: candidates, their signals, then fitted weights."""
