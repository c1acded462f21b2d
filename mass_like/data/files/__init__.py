"""Data files as frames, whole or in batches."""
