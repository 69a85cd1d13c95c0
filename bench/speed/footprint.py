"""Peak memory, and the time from a cold process to its first answer."""

import subprocess
import sys
import time

import numpy as np
import torch
import xxhash

from bench.speed.pipeline import Pipeline
from bench.speed.race import OURS, Result, race
from bench.speed.workload import PAPER_LLTM, Workload, answer
from libsadapt import Bundle
from libsadapt.client.session import Session
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess

PYTORCH = "a PyTorch process"
CHUNK, STREAM = 600, 2400


def _pytorch_command(work: Workload, bundle: Bundle) -> list[str]:
    folder, example = work.folder, torch.from_numpy(work.spectra[:1])
    torch.jit.trace(Pipeline(work.fitted), example).save(folder / "pipeline.pt")
    (folder / "hash").write_text(xxhash.xxh64_hexdigest((folder / "pipeline.pt").read_bytes()))
    np.save(folder / "spectra.npy", work.spectra[:3])
    np.save(folder / "lltm.npy", bundle.array("lltm_features.f32").reshape(-1, 100))
    np.save(folder / "label.npy", bundle.array("lltm_labels.i32").astype(np.int64))
    return [sys.executable, "-W", "ignore", "-m", "bench.speed.torch_process", str(folder)]


def run_memory(work: Workload) -> Result:
    bundle, spectra = work.bundle(), work.drifting(STREAM).rows()

    def memory(bundle: Bundle, passes: int = 1) -> tuple[float, float]:
        with work.session(bundle, "guarded") as session:
            for start in list(range(0, STREAM, CHUNK)) * passes:
                answer(session, spectra[start : start + CHUNK])
                session.adapt()
            status = session.status()
        if status["step_us"] is None:
            raise SystemExit("the stream caused no retraining, so its memory was not measured")
        return status["peak_rss_mb"], status["anonymous_rss_mb"]

    turns = {OURS: lambda: memory(bundle)[0]}
    if work.has_peers:
        command = [*_pytorch_command(work, bundle), "whole"]
        turns[PYTORCH] = lambda: float(subprocess.check_output(command).split()[-1])
    result = Result("Peak memory while adapting", "MB", race(turns, 3))

    usual, long = memory(bundle)[1], memory(bundle, passes=10)[1]
    large_peak, large = memory(work.bundle(lltm=10 * PAPER_LLTM))
    result.notes.append(
        f"Of that, {usual:.1f} MB is working memory, and the rest is mapped from files. "
        f"Working memory is {long:.1f} MB after ten times the stream, "
        f"and {large:.1f} MB with ten times the LLTM (peak {large_peak:.0f} MB)."
    )
    result.goals["at most 40 MB"] = result.measures[OURS].median <= 40
    result.goals["anonymous memory within 5% at ten times"] = max(long, large) <= 1.05 * usual
    return result


def run_start(work: Workload) -> Result:
    bundle, runtime = work.bundle(), build_runtime()
    labels: set[int] = set()

    def ours() -> float:
        start = time.perf_counter()
        process = LocalProcess([runtime, bundle.path])
        session = Session(process)
        session.set_axis(bundle.wavelength)
        labels.add(int(answer(session, work.spectra[:1])[0, 2]))
        spent = time.perf_counter() - start
        process.kill()
        return 1000 * spent

    command = _pytorch_command(work, bundle)

    def pytorch() -> float:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            assert child.stdout
            labels.add(int(child.stdout.readline()))
            return 1000 * (time.perf_counter() - start)

    measures = race({OURS: ours, PYTORCH: pytorch}, 5)
    if len(labels) > 1:
        raise SystemExit("the two processes gave different answers")
    result = Result("Start to first answer", "ms", measures)
    result.must_lead(PYTORCH, 30)
    return result
