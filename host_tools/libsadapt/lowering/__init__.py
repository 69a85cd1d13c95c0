"""Lowering trained parts to ExecuTorch programs."""
