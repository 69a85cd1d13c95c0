"""Fuzz the runtime's parsers with libFuzzer, one after another, and say how far it got.

    sudo apt-get install clang libclang-rt-dev llvm
    python -m bench.robustness.fuzz out/fuzz --minutes 10

A refusal is fine. A finding is a sanitizer's report, a hang, or a broken promise of targets.cpp.
The folder keeps each target's corpus, findings and log, so a later run carries on from them.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from bench.robustness.fuzz import corpus
from bench.robustness.fuzz.programs import build_fuzzer, run_target
from bench.robustness.fuzz.seeds import SEEDS
from bench.robustness.fuzz.stock import fill
from bench.robustness.specimens import small_model

# The sources whose lines count as each target's coverage.
PARSERS = {
    "frames": r"service/requests/request\.|base/json\.",
    "requests": r"service/requests/|service/incoming\.",
    "inbox": r"service/(incoming|inbox)\.",
    "records": r"/(record|checkpoint|restart|generations?)\.",
    "database": r"store/(database|log|facts)\.",
    "kept_spectra": r"store/kept_spectra\.",
    "manifest": r"base/bundle\.|migrate/manifest\.",
    "old_log": r"migrate/old_log\.",
    "old_records": r"migrate/(migrate|upgrade|old_journal|old_labels|old_generations)\.",
}
LIMITS = ("-max_len=8192", "-timeout=600", "-rss_limit_mb=2048", "-print_funcs=0")
MOST_FINDINGS = 20


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Campaign:
    def __init__(self, fuzzer: Path, target: str, stock: Path, folder: Path) -> None:
        self._fuzzer, self._target, self._stock, self._folder = fuzzer, target, stock, folder
        self._corpus, self._findings = folder / "corpus", folder / "findings"
        corpus.write_inputs(self._corpus, corpus.inputs_of(target, stock))
        self._findings.mkdir(exist_ok=True)

    def fuzz(self, seconds: float) -> str:
        """For so much CPU time. libFuzzer stops at a finding, and is started again."""
        start, executions = children_seconds(), 0
        for _ in range(MOST_FINDINGS):
            if (left := round(start + seconds - children_seconds())) < 1:
                break
            options = ["-dict=words.dict", "-entropic_scale_per_exec_time=1"]
            said = self._run("-print_final_stats=1", *options, self._corpus, seconds=left)
            executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", said)))
            if "exiting as requested" in said:
                break
        spent, findings = children_seconds() - start, len(list(self._findings.iterdir()))
        return f"{spent:.0f} CPU s, {executions:,} executions, {findings} findings"

    def coverage(self) -> str:
        """The lines that the corpus runs, of the target's parser and of the whole runtime."""
        self._run("-runs=0", self._corpus)
        profile = self._folder / "lines.profdata"
        merge = ["llvm-profdata", "merge", self._stock / "default.profraw", "-o", profile]
        subprocess.run(list(map(str, merge)), check=True)
        export = ["llvm-cov", "export", "-summary-only", f"-instr-profile={profile}"]
        files = json.loads(subprocess.check_output([*export, self._fuzzer]))["data"][0]["files"]

        def lines(pattern: str) -> str:
            own = [f["summary"]["lines"] for f in files if re.search(pattern, f["filename"])]
            return f"{sum(f['covered'] for f in own):,} of {sum(f['count'] for f in own):,}"

        whole = lines("/runtime/(base|spectrum|model|adaptation|store|migrate|service)/")
        return f"{lines(PARSERS[self._target])} lines of the parser, {whole} of the runtime"

    def minimised(self) -> list[Path]:
        """Small inputs that between them take every edge which the seeds do not."""
        folder = self._folder / "minimised"
        shutil.rmtree(folder, ignore_errors=True)
        seeds = corpus.write_inputs(folder, SEEDS[self._target](self._stock))
        self._run("-set_cover_merge=1", "-use_counters=0", folder, self._corpus)
        return sorted(set(folder.iterdir()).difference(seeds))

    def _run(self, *options: str | Path, seconds: int = resource.RLIM_INFINITY) -> str:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))

        command = [self._fuzzer, *LIMITS, f"-artifact_prefix={self._findings}/", *options]
        with (self._folder / "log.txt").open("a+", errors="replace") as log:
            start = log.tell()
            run_target(command, self._target, self._stock, stderr=log, preexec_fn=limit)
            log.seek(start)
            return log.read()


def main(
    folder: Path,
    targets: Annotated[list[str] | None, typer.Argument(help=", ".join(SEEDS))] = None,
    minutes: Annotated[float, typer.Option(help="of CPU time, for each target")] = 10,
    keep: Annotated[bool, typer.Option(help="renew the corpus that the tests replay")] = False,
) -> None:
    if unknown := set(targets or ()).difference(SEEDS):
        raise typer.BadParameter(f"{', '.join(unknown)}: the targets are {', '.join(SEEDS)}")
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # In RAM, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as temporary:
        stock, fuzzer = Path(temporary), Path(shutil.copy(build_fuzzer(), folder / "fuzzer"))
        fill(stock, small_model(folder / "model"))
        for target in targets or SEEDS:
            campaign = Campaign(fuzzer, target, stock, folder / target)
            print(f"{target}: {campaign.fuzz(60 * minutes)}, {campaign.coverage()}", flush=True)
            if keep:
                corpus.renew(target, campaign.minimised())
    raise typer.Exit(any(folder.glob("*/findings/*")))


if __name__ == "__main__":
    typer.run(main)
