"""What the pathologist found, recorded against a case."""
