import pytest


@pytest.fixture(
    params=["local", pytest.param("emulator", marks=pytest.mark.xdist_group("emulator"))]
)
def device(request):
    """The name of each kind of device in turn."""
    if request.param == "emulator":
        request.getfixturevalue("emulator")
    return request.param
