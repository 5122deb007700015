"""Data sets that have a name, and files that are not plain tables. Their readers may use `tables`."""
