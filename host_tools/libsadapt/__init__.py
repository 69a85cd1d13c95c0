"""LIBS models that run on a phone, say when they do not know, and adapt to drift."""
