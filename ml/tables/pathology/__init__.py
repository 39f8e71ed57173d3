"""Reading a pathologist's wording. `reading.read_wording` is the way in."""
