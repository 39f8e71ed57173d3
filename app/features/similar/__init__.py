"""The clinic's own lesions with histology that look like a case's."""
