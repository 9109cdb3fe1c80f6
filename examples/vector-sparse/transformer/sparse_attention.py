"""Attention under a fixed mask in the column-vector encoding, in one kernel. Inference only."""

import ctypes
import struct
import weakref
from pathlib import Path

import torch

# As in attention/attention.h: an address and three strides for each of four tensors, then three sizes.
OPERANDS = struct.Struct("Pqqq" * 4 + "qqq")


def require_success(message: bytes | None) -> None:
    if message:
        raise RuntimeError(f"sparse attention: {message.decode()}")


class SparseAttention:
    """Where `pattern[i, j]` is true, the V queries from i * V on see key j. A query that sees none gives zeros."""

    def __init__(self, library: Path, pattern: torch.Tensor, v: int) -> None:
        if pattern.dim() != 2 or pattern.numel() == 0:
            raise ValueError("the pattern must be a matrix with at least one row and one column")
        functions = ctypes.CDLL(str(library.resolve()))
        self.attend, make_mask = functions.vector_sparse_attend, functions.vector_sparse_make_mask
        self.attend.restype = make_mask.restype = ctypes.c_char_p
        self.attend.argtypes = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        self.device, self.queries, self.keys = pattern.device, len(pattern) * v, pattern.shape[1]
        self.mask = ctypes.c_void_p()
        is_seen = pattern.to("cpu", torch.bool).contiguous()
        require_success(make_mask(ctypes.byref(self.mask), ctypes.c_void_p(is_seen.data_ptr()), *pattern.shape, v))
        weakref.finalize(self, functions.vector_sparse_free_mask, self.mask)

    def __call__(self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """Each is [batch, heads, sequence, depth], in FP16. The result lies in memory with its heads side by side."""
        batch, heads, _, depth = queries.shape
        shape, keys_shape = (batch, heads, self.queries, depth), (batch, heads, self.keys, depth)
        queries, of_queries = self.operand("queries", queries, shape)
        keys, of_keys = self.operand("keys", keys, keys_shape)
        values, of_values = self.operand("values", values, keys_shape)
        strides = (self.queries * heads * depth, depth, heads * depth)
        out = queries.new_empty_strided(shape, (*strides, 1))
        operands = OPERANDS.pack(*of_queries, *of_keys, *of_values, out.data_ptr(), *strides, batch, heads, depth)
        stream = torch.cuda.current_stream(self.device.index).cuda_stream if out.is_cuda else None
        require_success(self.attend(self.mask, operands, stream))
        return out

    def operand(self, name: str, tensor: torch.Tensor, shape: tuple[int, ...]) -> tuple[torch.Tensor, tuple[int, ...]]:
        """The tensor, which is copied only if its rows are not aligned, with its address and strides."""
        if (tensor.shape, tensor.dtype, tensor.device) != (shape, torch.float16, self.device):
            raise ValueError(f"the {name} must be float16 of shape {shape} on {self.device}")
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError("sparse attention has no backward pass: use torch.inference_mode()")
        address, (batches, heads, pitch, step) = tensor.data_ptr(), tensor.stride()
        if step != 1 or address % 16 or (batches | heads | pitch) % 8 or pitch >= 2**31:
            tensor = tensor.clone(memory_format=torch.contiguous_format)
            return tensor, (tensor.data_ptr(), *tensor.stride()[:3])
        return tensor, (address, batches, heads, pitch)
