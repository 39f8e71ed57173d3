"""Working inside an EHR: its patients, launches from its chart, and cards for it."""
