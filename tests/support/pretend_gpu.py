"""A stand-in for a GPU: tensors that claim to be on torch's `meta` device, and keep real numbers on the CPU.

It refuses what a real one may, which is mixed devices, float64 and empty tensors. It counts each wait for the device.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = "meta"
aten = torch.ops.aten
# The size of their result depends on the data, so the host must wait for it.
_WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten._unique2, aten.is_nonzero}


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, real):
        assert real.dtype != torch.float64, "Apple's GPUs have no float64"
        assert real.numel(), "Apple's GPUs have failed on empty tensors"
        layout = {"strides": real.stride(), "storage_offset": real.storage_offset(), "dtype": real.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, real.shape, device=DEVICE, **layout)
        tensor.real_data = real
        return tensor

    @classmethod
    def __torch_dispatch__(cls, *_, **__):
        raise AssertionError("this tensor is only for use within PretendGpu")

    def tolist(self):
        return self.cpu().tolist()


def _is_ours(value):
    return isinstance(value, OnGpu)


class PretendGpu(TorchDispatchMode):
    stops = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = options or {}
        inputs = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        starts_here = any(map(_is_ours, inputs))
        ends_here = torch.device(options["device"]).type == DEVICE if options.get("device") else starts_here
        if not starts_here and not ends_here:
            return operation(*arguments, **options)
        self.stops += self._waits(operation, arguments, options, inputs, starts_here != ends_here)

        real_options = options | ({"device": "cpu"} if options.get("device") else {})
        real = tree_map(lambda each: each.real_data if _is_ours(each) else each, (arguments, real_options))
        result = operation(*real[0], **real[1])
        if operation is aten.copy_.default:
            return arguments[0]
        if not ends_here:
            return result
        result = tree_map(lambda each: OnGpu(each) if isinstance(each, torch.Tensor) else each, result)
        return return_and_correct_aliasing(operation, arguments, options, result) if starts_here else result

    def _waits(self, operation, arguments, options, inputs, changes_device):
        kind = operation.overloadpacket
        if kind is aten._to_copy:
            return changes_device and (_is_ours(arguments[0]) or not options.get("non_blocking"))
        if kind is aten.copy_:
            return _is_ours(arguments[0]) != _is_ours(arguments[1]) and arguments[1].ndim > 0
        assert all(_is_ours(each) or each.ndim == 0 for each in inputs), f"{operation} mixes devices"
        by_mask = kind in (aten.index, aten.index_put_) and any(each.dtype == torch.bool for each in inputs[1:])
        return kind in _WAITING or by_mask
