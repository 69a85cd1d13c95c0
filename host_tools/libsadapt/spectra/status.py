"""What can be wrong with a shot. The numbers are the protocol's."""

from enum import IntEnum


class Status(IntEnum):
    """A shot's status. `NON_FINITE` and `FLAT` shots get no answer; the others do."""

    OK = 0
    NON_FINITE = 1
    FLAT = 2
    WEAK = 3
    SATURATED = 4
    DUST = 5

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")
