"""Where in the body a scan lies: mid-L3, and whether the header's orientation is true."""
