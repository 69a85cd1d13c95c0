"""Reaching a phone through adb-shell, with its traps handled."""
