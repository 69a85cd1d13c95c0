"""What `stream` on `local` adds to the runtime's own time and memory."""

import subprocess
import sys
import time
from pathlib import Path

from bench.speed.race import OURS, Result, race
from bench.speed.workload import Workload
from libsadapt import stream
from libsadapt.client import protocol
from libsadapt.client.session import rows_in_frame
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess
from libsadapt.reading import write_npz

SHORT, LONG = 1000, 10_000
ALONE = "the runtime alone"
PEAK = """
import sys, libsadapt
libsadapt.stream(sys.argv[1], sys.argv[2], out=sys.argv[3])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def _record_requests(work: Workload, path: Path) -> None:
    """What `stream --adapt none` would send, in a file."""
    recorder = LocalProcess(["dd", f"of={path}", "bs=1M"])
    protocol.write_frame(recorder, {"op": "hello", "protocol": protocol.VERSION})
    protocol.write_frame(recorder, {"op": "axis"}, work.site.wavelength.tobytes())
    size = rows_in_frame(len(work.site.wavelength))
    for start in range(0, LONG, size):
        rows = work.spectra.take(range(start, min(start + size, LONG)), axis=0, mode="wrap")
        protocol.write_frame(recorder, {"op": "answer", "features": True}, rows.tobytes())
    recorder.finish()


def run(work: Workload) -> Result:
    bundle, folder, runtime = work.bundle(), work.folder, build_runtime()
    for count in (SHORT, LONG):
        write_npz(work.drifting(count), folder / f"{count}.npz")
    _record_requests(work, folder / "requests")

    def alone() -> float:
        start = time.perf_counter()
        with (folder / "requests").open() as requests, (folder / "replies").open("wb") as replies:
            command = [str(runtime), str(bundle.path), "--adapt", "none"]
            subprocess.run(command, stdin=requests, stdout=replies, check=True)
        seconds = time.perf_counter() - start
        if b'{"error":' in (folder / "replies").read_bytes():
            raise SystemExit("the runtime refused a request, so it was not timed")
        return 1e6 * seconds / LONG

    def ours() -> float:
        start = time.perf_counter()
        stream(bundle.path, folder / f"{LONG}.npz", out=folder / "stream", adapt="none")
        return 1e6 * (time.perf_counter() - start) / LONG

    def peak(count: int) -> float:
        words = [bundle.path, folder / f"{count}.npz", folder / "stream"]
        return int(subprocess.check_output([sys.executable, "-c", PEAK, *words])) * 1024 / 1e6

    measures = race({OURS: ours, ALONE: alone}, 3)
    short, long = peak(SHORT), peak(LONG)
    note = f"It peaks at {short:.0f} MB for {SHORT:,} spectra, and {long:.0f} MB for {LONG:,}."
    result = Result("`stream` from an `.npz`, for each spectrum", "µs", measures, [note])
    result.goals["at most 1.5 times the runtime alone"] = result.ratio(ALONE) >= 1 / 1.5
    result.goals["at most 80 MB"] = long <= 80
    result.goals["memory that does not grow (within 1%)"] = long <= 1.01 * short
    return result
