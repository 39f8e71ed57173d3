"""Reading CSV and Excel tables as people save them, and the published skin lesion data sets."""
