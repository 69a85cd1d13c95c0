"""The key that signs the app. Android takes an update only from the key of the installed app."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from filelock import FileLock

from libsadapt.android.toolchain import AndroidTools
from libsadapt.devices.shell import data_folder
from libsadapt.devices.tools import run_tool
from libsadapt.errors import BuildError
from libsadapt.progress import log
from libsadapt.staging import staged_folder

KEY, CERTIFICATE = "key.pk8", "certificate.pem"
LIFETIME = timedelta(days=100 * 365)


def key_folder() -> Path:
    """The user's key and certificate, made on first use and never replaced."""
    folder = data_folder() / "app-key"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            with staged_folder(folder) as staged:
                _make_key(staged)
            log.info("Made the app's signing key in %s. Keep a copy: updates need it.", folder)
    return folder


def sign(tools: AndroidTools, apk: Path) -> None:
    """Sign `apk` in place, and verify it as Android would."""
    folder = key_folder()
    try:
        key = ("--key", folder / KEY, "--cert", folder / CERTIFICATE)
        run_tool(*tools.apksigner, "sign", *key, apk)
        run_tool(*tools.apksigner, "verify", apk)
    except BuildError as error:
        raise BuildError(
            f"{folder}: cannot sign with this key; if it is damaged, restore your copy. {error}"
        ) from error


def _make_key(folder: Path) -> None:
    key = rsa.generate_private_key(public_exponent=65537, key_size=3072)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "libsadapt")])
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + LIFETIME
    ).sign(key, hashes.SHA256())
    folder.chmod(0o700)
    for file, content in {
        KEY: key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()),
        CERTIFICATE: certificate.public_bytes(Encoding.PEM),
    }.items():
        (folder / file).touch(0o600)
        (folder / file).write_bytes(content)
