"""The ARM build's instructions, counted exactly by qemu-user. Counts are not times."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

from bench.speed.race import Measure, Result
from bench.speed.workload import CLASSIFYING, Workload
from libsadapt import Bundle
from libsadapt.client.protocol import LENGTHS, VERSION
from libsadapt.devices.arm import LOADER, arm_folder, arm_toolchain
from libsadapt.devices.build import build_runtime

FRONT_END, WIDE, LIBRARIES = "the front end", "the wide layers", "ExecuTorch and libc"
PLACES = {
    FRONT_END: re.compile(rb"FrontEnd|Resampler|7measure|filter_lanes|count_equal"),
    WIDE: re.compile(rb"Projection|8multiplyI"),
    LIBRARIES: re.compile(rb"^$"),
}
LISTED = re.compile(rb"0x([0-9a-f]+):\s+([0-9a-f]{8})\s")
LLTM_ROWS = 128
# The drift watch repeats its work in so many shots.
SHOTS = 128

# Executed instructions by place, and by whether they are NEON.
Counts = Counter[tuple[str, bool]]


def _is_neon(word: int) -> bool:
    """Advanced SIMD arithmetic and structure loads, and loads or stores of a whole Q register."""
    arithmetic_or_structure = word & 0x9C000000 == 0x0C000000
    single, pair = word & 0xFE800000 == 0x3C800000, word & 0xFE000000 == 0xAC000000
    return arithmetic_or_structure or single or pair


def _counts_by_reply(log: Iterable[bytes]) -> Iterator[Counts]:
    blocks: dict[int, list[int]] = {}
    block: list[int] = []
    runs: Counter[bytes] = Counter()
    for line in log:
        if line.startswith(b"Trace"):
            runs[line] += 1
        elif line.startswith(b"IN:"):
            block = []
        elif listed := LISTED.match(line):
            if not block:
                blocks[int(listed[1], 16)] = block
            block.append(int(listed[2], 16))
        elif b" write(1," in line:
            counts = Counts()
            for trace, times in runs.items():
                symbol = trace.partition(b"]")[2].strip()
                place = next((name for name in PLACES if PLACES[name].search(symbol)), "the rest")
                for word in blocks[int(trace.split(b"/")[1], 16)]:
                    counts[place, _is_neon(word)] += times
            runs.clear()
            yield counts


def _trace(work: Workload, bundle: Bundle, adapt: str, ops: list[str]) -> list[Counts]:
    data = {"axis": cycle([bundle.wavelength]), "answer": cycle(work.spectra)}
    with (work.folder / "arm-requests").open("wb") as requests:
        for op in ("hello", "axis", *ops):
            text = json.dumps(
                {"op": op} | ({"protocol": VERSION} if op == "hello" else {})
            ).encode()
            payload = next(data[op]).tobytes() if op in data else b""
            requests.write(LENGTHS.pack(len(text), len(payload)) + text + payload)
    # The program as it was linked still has its symbols; it needs the loader under /lib.
    (root := work.folder / "arm-root/lib").mkdir(parents=True, exist_ok=True)
    if not (root / LOADER).exists():
        (root / LOADER).symlink_to(arm_folder() / LOADER)
    command: list[str | Path] = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", root.parent]
    command += ["-E", f"LD_LIBRARY_PATH={arm_folder()}", "-d", "in_asm,exec,nochain,strace"]
    command += [build_runtime(arm_toolchain()), bundle.path, "--adapt", adapt]
    with (
        (work.folder / "arm-requests").open("rb") as recorded,
        (work.folder / "arm-replies").open("wb") as replies,
        subprocess.Popen(command, stdin=recorded, stdout=replies, stderr=subprocess.PIPE) as qemu,
    ):
        assert qemu.stderr
        counts = list(_counts_by_reply(qemu.stderr))[2:]
    if len(counts) != len(ops) or b'{"error":' in (work.folder / "arm-replies").read_bytes():
        raise SystemExit("the runtime refused a request, so its instructions were not counted")
    return counts


def run(work: Workload) -> Result:
    small = work.bundle(CLASSIFYING, lltm=LLTM_ROWS)
    settings = small.manifest["classifier"]
    steps = -(-settings["dann"]["epochs"] * settings["lltm_trained_rows"] // 64)
    # The second of each request finds everything loaded.
    retrained = _trace(work, small, "dann", ["answer"] * 2 + ["adapt"] * 2)[-1]
    whole = sum(_trace(work, work.bundle(), "guarded", ["answer"] * (1 + SHOTS))[1:], Counts())
    rows = {"a whole answer, watching included": (whole, SHOTS)}
    for place in (FRONT_END, WIDE, LIBRARIES):
        part = Counts({key: count for key, count in whole.items() if key[0] == place})
        rows[f"of which {place}"] = part, SHOTS
    rows["a training step"] = retrained, steps
    result = Result("ARMv8.0 instructions", "thousands", {})
    for name, (counts, times) in rows.items():
        neon = sum(count for (_, vector), count in counts.items() if vector) / counts.total()
        thousands = counts.total() / times / 1000
        result.measures[f"{name} ({neon:.0%} NEON)"] = Measure(thousands, thousands, thousands)
    result.goals["an answer in 950,000"] = whole.total() <= SHOTS * 950_000
    return result
