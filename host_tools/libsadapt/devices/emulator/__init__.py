"""An ARM64 Linux guest under QEMU, with the real adbd, in place of a phone."""
