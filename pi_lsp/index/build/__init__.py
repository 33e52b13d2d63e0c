"""Turning a workspace's files into segments, in worker processes."""
