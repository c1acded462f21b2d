"""Data in chunks, and what a formula must learn from all of them."""
