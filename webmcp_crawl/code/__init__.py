"""What JavaScript and HTML define, and where in a checkout they are written."""
