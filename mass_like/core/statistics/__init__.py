"""The mathematics behind results about a fit."""
