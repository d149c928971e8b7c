"""Draw the table as text and as a picture."""
