"""What goes into an assessment and what comes out."""
