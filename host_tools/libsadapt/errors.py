"""The errors that a user can act on. The CLI prints each as one line."""


class LibsadaptError(Exception):
    """Something the user can mend. The message names the cause, and the remedy if there is one."""


class InputError(LibsadaptError, ValueError):
    """Spectra, labels or settings that cannot be used."""


class BundleError(LibsadaptError):
    """A model that is missing, damaged or from a newer release."""


class BuildError(LibsadaptError):
    """A missing or failing toolchain."""


class DeviceError(LibsadaptError):
    """A device or runtime that cannot be reached, refused a request or stopped."""
