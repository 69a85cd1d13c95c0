"""The page of an evaluation, and its digest for a terminal."""
