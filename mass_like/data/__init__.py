"""Frames, files, chunks and Dask as blocks of rows."""
