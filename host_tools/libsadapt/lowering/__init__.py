"""Lowering trained parts to ExecuTorch programs."""

import logging

# ExecuTorch imports torchao, which complains of CUDA kernels that we never use.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)
