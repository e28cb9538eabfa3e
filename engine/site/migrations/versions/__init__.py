"""One module for each format of the site file."""
