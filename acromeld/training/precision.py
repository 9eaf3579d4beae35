"""Whether a device computes in bf16 itself. Emulated bf16 is several times slower than float32."""

import torch


def has_bf16(on_gpu: bool) -> bool:
    if on_gpu:
        return torch.cuda.get_device_capability()[0] >= 8
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
