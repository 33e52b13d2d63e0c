"""Which version of a library the workspace uses, by its manifests and lock files."""
