"""Settings, the database, the image store, jobs and the model in use."""
