"""The key by which a phone knows this computer. It is the one that `adb` itself uses."""

import base64
import os
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from adb_shell.auth.keygen import encode_pubkey, get_user_info, keygen
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa, utils

from libsadapt.errors import DeviceError


def key_path() -> Path:
    """The user's adb key. If they have none, one is made that only they can read."""
    path = Path(os.environ.get("ANDROID_USER_HOME") or Path.home() / ".android") / "adbkey"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as private:
            made = Path(private) / path.name
            keygen(str(made))
            made.chmod(0o600)
            # Unlike a rename, a link cannot replace a key that adb made meanwhile.
            with suppress(FileExistsError):
                path.hardlink_to(made)
                made.with_suffix(".pub").replace(path.with_suffix(".pub"))
    return path


class UserKey:
    """A signer for adb-shell. It touches no file until a device asks for a key."""

    @cached_property
    def _private(self) -> rsa.RSAPrivateKey:
        path, key = key_path(), None
        with suppress(ValueError, TypeError):
            key = serialization.load_pem_private_key(path.read_bytes(), password=None)
        if not isinstance(key, rsa.RSAPrivateKey):
            raise DeviceError(f"{path}: is not an adb key. Move it away, and a new one is made")
        return key

    def Sign(self, token: bytes) -> bytes:
        return self._private.sign(token, padding.PKCS1v15(), utils.Prehashed(hashes.SHA1()))

    def GetPublicKey(self) -> bytes:
        # Derived from the private key, since `adbkey.pub` is often missing or stale.
        return base64.b64encode(encode_pubkey(key_path())) + str(get_user_info()).encode()
