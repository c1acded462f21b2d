"""Functions that take a fit and judge, compare or present it."""
