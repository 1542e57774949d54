"""Fine-tuning a small summarizer: two LoRA stages, then reinforcement."""

import logging
from contextlib import suppress

from ...dependencies import hidden, switch_off_telemetry

switch_off_telemetry()

# TRL imports bitsandbytes, which on some CPUs downloads a kernel and runs it, with no switch to
# stop that. We do not use the kernel, so the import comes first, without the means to fetch it.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
with hidden("kernels"), suppress(ImportError):
    import bitsandbytes  # noqa: F401
