"""What reaches the storage before an inbox file's first answers do. A kill cannot show it."""

import re
import shutil
import time
from dataclasses import replace

import pytest

from libsadapt.client.session import Session
from libsadapt.deployment.inbox_file import inbox_files
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess


@pytest.mark.parametrize(("shots", "read_again"), [(10, False), (100, True)])
def test_a_taken_file_is_secured_before_its_answers(model, unseen, tmp_path, shots, read_again):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    inbox, trace = tmp_path / "inbox", tmp_path / "trace"
    inbox.mkdir()
    [(_, content)] = inbox_files(replace(unseen.take(slice(shots)), shot=None))
    (inbox / "a.libs").write_bytes(content)
    strace = ["strace", "-y", "-o", trace, "-e", "trace=fsync,fdatasync,/^rename"]
    options = ["--state", tmp_path / "state", "--inbox", inbox, "--adapt", "none"]
    process = LocalProcess([*strace, build_runtime(), model, *options])
    session = Session(process)
    while session.status()["inbox"]:
        time.sleep(0.01)
    process.finish()

    after_taking = trace.read_text().partition("/a.libs")[2]
    before_commit, committed, _ = after_taking.partition("store.db-wal>")
    synced = "\n".join(re.findall(r"sync\(\d+<(.*)>", before_commit))
    assert committed
    assert re.search(r"\.shots$", synced, re.MULTILINE)
    assert re.search(r"/\.taken/\d+$", synced, re.MULTILINE)
    assert ("a.libs" in synced) == read_again
