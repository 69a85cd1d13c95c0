"""The mathematics of libsadapt, in plain PyTorch: one model a file."""
