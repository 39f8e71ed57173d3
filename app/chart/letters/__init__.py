"""A case's report and a visit's letters as PDF. fpdf2 is slow to load, so import these when used."""
