"""Chat models: which one to ask, and one request to it in the form that its server takes."""
