import re
import shutil
import stat
import struct
import subprocess
import sys
import time
import zipfile

import pytest

from libsadapt.android import building, toolchain
from libsadapt.android.classes import JAR, compiled_classes
from libsadapt.android.licences import licences
from libsadapt.android.signing import KEY, key_folder, sign
from libsadapt.android.toolchain import android_tools, sdk_tools
from libsadapt.bundle import Bundle
from libsadapt.devices.arm import arm_folder
from libsadapt.devices.tools import run_tool
from libsadapt.errors import BuildError, InputError

pytestmark = pytest.mark.usefixtures("app_tools")

PAGE, PT_LOAD, PT_GNU_RELRO = 16384, 1, 0x6474E552


def dump(apk, *what):
    return run_tool(*android_tools().aapt2, "dump", *what, apk).decode()


def signer(apk):
    said = run_tool(*android_tools().apksigner, "verify", "-v", "--print-certs", apk).decode()
    assert "(APK Signature Scheme v2): true" in said
    return re.search(r"certificate SHA-256 digest: (\w+)", said)[1]


def version_code(apk):
    return int(re.search(r"versionCode='(\d+)'", dump(apk, "badging"))[1])


def test_the_manifest_is_what_android_8_to_15_need(apk):
    badging = dump(apk, "badging")
    assert re.search(r"^(minS|s)dkVersion:'26'", badging, re.MULTILINE)
    assert "targetSdkVersion:'35'" in badging
    assert "native-code: 'arm64-v8a'" in badging
    assert "application-debuggable" not in badging
    permissions = re.findall(r"uses-permission: name='(.*?)'", badging)
    wanted = "RECEIVE_BOOT_COMPLETED ACCESS_FINE_LOCATION ACCESS_COARSE_LOCATION"
    assert permissions == [f"android.permission.{name}" for name in wanted.split()]

    manifest = dump(apk, "xmltree", "--file", "AndroidManifest.xml")
    assert re.findall(r"extractNativeLibs\S*=(\w+)", manifest) == ["true"]
    assert re.findall(r"allowBackup\S*=(\w+)", manifest) == ["false"]
    assert re.findall(r"exported\S*=(\w+)", manifest) == ["true", "false"]
    components = re.findall(r'name\S*="(org\.libsadapt\.android\.\w+)"', manifest)
    assert len(components) == 3
    with zipfile.ZipFile(apk) as archive:
        dex = archive.read("classes.dex")
    assert all(f"L{name.replace('.', '/')};".encode() in dex for name in components)


def test_the_resource_table_is_stored_and_aligned(apk):
    with zipfile.ZipFile(apk) as archive:
        table, content = archive.getinfo("resources.arsc"), archive.read("resources.arsc")
    assert table.compress_type == zipfile.ZIP_STORED
    assert apk.read_bytes().index(content) % 4 == 0


def test_libraries_can_be_extracted_and_loaded_with_16_kb_pages(apk):
    with zipfile.ZipFile(apk) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.startswith("lib/")}
    assert len(files) == len(list(arm_folder().iterdir())) + 1
    assert "lib/arm64-v8a/libexecutorch_backend_xnnpack.so" in files
    for name, elf in files.items():
        assert re.fullmatch(r"lib/arm64-v8a/lib\w+\.so", name)
        (start,), (size, count) = (
            struct.unpack_from("<Q", elf, 32),
            struct.unpack_from("<2H", elf, 54),
        )
        segments = [struct.unpack_from("<2I6Q", elf, start + size * i) for i in range(count)]
        loads = [segment for segment in segments if segment[0] == PT_LOAD]
        assert loads, name
        for _, _, offset, address, _, _, _, alignment in loads:
            assert (alignment % PAGE, (address - offset) % PAGE) == (0, 0), name
        # Whole pages are made read-only, so what follows must begin on another.
        for kind, _, _, address, _, _, length, _ in segments:
            assert kind != PT_GNU_RELRO or (address + length) % PAGE == 0, name


def test_it_holds_the_model_and_the_licences(apk, model, tmp_path):
    with zipfile.ZipFile(apk) as archive:
        archive.extractall(tmp_path)
    assert Bundle.open(tmp_path / "assets/model").id == Bundle.open(model).id
    text = (tmp_path / "assets/licences.txt").read_text()
    for words in (
        'For "ExecuTorch" software',
        "For XNNPACK software",
        "Marat Dukhan",
        "KleidiAI",
        "Niels Lohmann",
        "GNU LESSER GENERAL PUBLIC LICENSE",
        "GCC RUNTIME LIBRARY EXCEPTION",
    ):
        assert words in text
    with pytest.raises(BuildError, match=r"libgnu_gomp\.so .* licence is not known"):
        licences(["libgnu_gomp.so"])


def test_a_later_build_can_update_an_earlier_one(model, tmp_path, monkeypatch):
    first, second = tmp_path / "first.apk", tmp_path / "a folder/second.apk"
    command = [sys.executable, "-m", "libsadapt", "app", model, "--out", first, "--device", "local"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: local: is not Android")

    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    building.build_app(model, second)
    assert signer(first) == signer(second)
    assert version_code(first) < version_code(second) < 2**31
    assert list(second.parent.iterdir()) == [second]
    modes = {stat.S_IMODE(path.stat().st_mode) for path in key_folder().iterdir()}
    assert (stat.S_IMODE(key_folder().stat().st_mode), modes) == (0o700, {0o600})


def test_a_damaged_key_is_named_and_not_replaced(apk, tmp_path, monkeypatch):
    monkeypatch.setenv("LIBSADAPT_DATA", str(tmp_path))
    (key_folder() / KEY).write_bytes(b"damaged")
    with pytest.raises(BuildError, match="app-key: cannot sign with this key"):
        sign(android_tools(), shutil.copy(apk, tmp_path))
    assert (key_folder() / KEY).read_bytes() == b"damaged"


def test_another_kind_of_file_is_not_overwritten(model, tmp_path):
    (tmp_path / "train.npz").write_text("spectra")
    with pytest.raises(InputError, match=r"must end in \.apk"):
        building.build_app(model, tmp_path / "train.npz")
    assert (tmp_path / "train.npz").read_text() == "spectra"


def make_sdk(folder, builds, platforms):
    programs = ("aapt2", "zipalign", "lib/apksigner.jar", "lib/d8.jar")
    files = [f"build-tools/{release}/{name}" for release in builds for name in programs]
    for name in files + [f"platforms/android-{level}/android.jar" for level in platforms]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("jdk", "builds", "platforms", "chosen"),
    [
        (17, ["9.0.0", "34.0.0", "35.0.1", "36.0.0-rc1"], [34, 35], ("35.0.1", "android-35")),
        (17, ["34.0.0"], [33, 34, 35], ("34.0.0", "android-34")),
        (17, ["35.0.0"], [23], None),
        (21, ["34.0.0"], [34], None),
        (21, ["34.0.0", "35.0.0"], [34], ("35.0.0", "android-34")),
    ],
)
def test_an_sdks_tools_are_chosen_to_work_together(tmp_path, jdk, builds, platforms, chosen):
    make_sdk(tmp_path, builds, platforms)
    tools = sdk_tools(tmp_path, jdk)
    assert (tools and (tools.aapt2[0].parent.name, tools.classes.parent.name)) == chosen


def test_a_whole_sdk_is_preferred(tmp_path, monkeypatch):
    make_sdk(tmp_path, ["35.0.1", "36.0.0"], [35])
    (tmp_path / "build-tools/36.0.0/lib/d8.jar").unlink()
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path))
    assert android_tools().aapt2 == (tmp_path / "build-tools/35.0.1/aapt2",)


def test_installed_jars_need_no_old_release(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "INSTALLED_JARS", tmp_path)
    fetched = toolchain.debian_tools().classes.parent
    for jar in (toolchain.DX_JAR, toolchain.CLASSES_JAR):
        shutil.copy(fetched / jar, tmp_path)
    monkeypatch.setattr(toolchain, "CLASSES_SUITE", None)
    tools = toolchain.debian_tools()
    assert tools.classes.parent == tmp_path
    run_tool(*tools.dex, compiled_classes(android_tools()) / JAR, cwd=tmp_path)
    assert (tmp_path / "classes.dex").read_bytes().startswith(b"dex")
