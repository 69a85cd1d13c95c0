"""Where built things are kept, and where the native sources are."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from libsadapt.staging import staged_folder


def cache_folder() -> Path:
    """The folder for all that can be built again. `LIBSADAPT_CACHE` moves it."""
    return Path(os.environ.get("LIBSADAPT_CACHE") or user_cache_path("libsadapt")).absolute()


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, filled by `build` on first use. Safe across processes."""
    folder = cache_folder() / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                with staged_folder(folder) as staged:
                    build(staged)
    return folder


def native_sources(name: str) -> Path:
    """`runtime` or `android_app`: inside the package when installed, else in the checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "native" / name
    return installed if installed.is_dir() else package.parent.parent / name
