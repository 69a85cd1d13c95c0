"""A model on disk: a read-only folder with a manifest, programs, weights and LLTM."""

from libsadapt.bundle.bundle import Bundle

__all__ = ["Bundle"]
