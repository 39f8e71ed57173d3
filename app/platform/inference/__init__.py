"""Running the model inside the server."""
