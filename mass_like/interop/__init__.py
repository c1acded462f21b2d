"""Moving models to and from disk and R."""
