"""umap-learn, for the tests that train the `paper` preset's classifier."""

import pytest


@pytest.fixture(scope="session")
def umap():
    """Each kernel compiles when it is called. All of them, on import, would take a minute."""
    from numba.core import decorators

    declare = decorators._jit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decorators, "_jit", lambda signatures, **rest: declare(None, **rest))
        import umap
    return umap
