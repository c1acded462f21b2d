"""Text, HTML and pictures, which know nothing of how a figure was computed."""
