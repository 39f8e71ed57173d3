"""Finding the turn, scale and shift that lay one photo of a lesion over another."""
