"""The fitting pipeline, and the fits and results that it returns."""
