"""From a file's bytes to its outline. Grammars can crash, so all this runs in a `Worker`."""
