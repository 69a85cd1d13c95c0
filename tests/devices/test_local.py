import numpy as np
import pytest

from libsadapt.devices.local import LocalProcess


def test_memory_that_is_read_in_place_lasts_until_it_has_been_read(tmp_path):
    # The reader is late, and each array is dropped at once, so its memory would serve the next.
    process = LocalProcess(["sh", "-c", 'sleep 0.2; cat > "$0"', tmp_path / "read"])
    sizes = [*np.random.default_rng(0).integers(0, 300_000, 40), 3_000_000]
    for number, size in enumerate(sizes):
        process.write(b"%d:" % number, np.full(size, number, np.uint8).data)
    assert process.finish()[0] == 0
    sent = (b"%d:" % number + bytes([number]) * size for number, size in enumerate(sizes))
    assert (tmp_path / "read").read_bytes() == b"".join(sent)


def test_writing_in_place_to_a_process_that_has_ended_raises():
    process = LocalProcess(["true"])
    process.child.wait()
    with pytest.raises(BrokenPipeError):
        process.write(b"head", np.zeros(100_000, np.uint8).data)
    process.kill()
