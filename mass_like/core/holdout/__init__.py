"""Scoring rows by fits that have not seen them, and judging those scores."""
