"""The rank loss for PyTorch. `import fdiv` alone does not import this, or torch."""

import sys
from collections.abc import Callable
from functools import lru_cache
from types import FrameType
from typing import Any

import torch
from torch import Tensor

from . import _cuda
from ._loss import compute, pack_batches, sizes
from ._options import Options

__all__ = ["RankLoss"]


# torch.cuda's own wrappers of these two take longer than launching a kernel does.
_current_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
_is_capturing: Any = getattr(torch._C, "_cuda_isCurrentStreamCapturing", None)

_KEPT_BYTES = 16 << 20


@lru_cache(8)
def _kept_workspace(gpu: int, stream: int) -> Tensor:
    """For short steps, which take turns on their stream."""
    return torch.empty(_KEPT_BYTES, dtype=torch.uint8, device=torch.device("cuda", gpu))


class _Call:
    """What is the same at every step of a training loop, worked out once since a step is short."""

    def __init__(self, options: Options, x: Tensor, y: Tensor) -> None:
        self.options = options
        self.head = x.dtype is torch.float32, *sizes(x.shape, y.shape)
        self.gpu = x.get_device()
        if x.is_cuda:
            self.on_gpu = _cuda.loss(self.gpu)
            shapes = pack_batches(*self.head, 0, 0, 0, 0, y.requires_grad, 0)
            self.workspace = _cuda.workspace_bytes(shapes, options)

    def run(self, batches: bytes, like: Tensor) -> None:
        if self.gpu < 0:
            self.options.run(compute, batches, self.options)
            return
        stream, salt = _current_stream(self.gpu), None
        if _is_capturing():  # each replay of the graph needs fresh directions too
            salt = torch.randint(1 << 62, (), device=like.device)
        if salt is not None or self.workspace > _KEPT_BYTES:
            workspace = like.new_empty(self.workspace, dtype=torch.uint8)
        else:
            workspace = _kept_workspace(self.gpu, stream)
        address = None if salt is None else salt.data_ptr()
        self.on_gpu(batches, self.options, stream, workspace.data_ptr(), address)


class _Function(torch.autograd.Function):
    """The gradients come with the value, so the backward pass only scales them."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, call: _Call, draw: int) -> Tensor:
        value = x.new_empty(())
        grad_x = torch.empty_like(x) if x.requires_grad else None
        grad_y = torch.empty_like(y) if y.requires_grad else None
        batches = pack_batches(
            *call.head,
            x.data_ptr(),
            y.data_ptr(),
            value.data_ptr(),
            0 if grad_x is None else grad_x.data_ptr(),
            0 if grad_y is None else grad_y.data_ptr(),
            draw,
        )
        call.run(batches, x)
        ctx.save_for_backward(grad_x, grad_y)
        return value

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("RankLoss has no second derivative, so create_graph must be False")
        grad_x, grad_y = ctx.saved_tensors
        return (
            None if grad_x is None else grad_x * scale,
            None if grad_y is None else grad_y * scale,
            None,
            None,
        )


# What Function.apply calls, after slow preparations for torch.func, which cannot see into C.
_apply: Callable[..., Tensor] = super(torch.autograd.Function, _Function).apply

with torch.inference_mode(False):
    _draw = torch.empty((), dtype=torch.int64, device="cpu")


def _random_draw() -> int:
    return int(_draw.random_().item())


def _is_traced() -> bool:
    """Whether make_fx is recording, which would see the buffers but not the C that fills them."""
    if not (torch._C._len_torch_dispatch_stack() or torch._C._len_torch_function_stack()):
        return False
    from torch.fx.experimental import proxy_tensor  # slow to import

    return proxy_tensor.get_innermost_proxy_mode() is not None


def _is_checkpointed() -> bool:
    """Whether a caller is activation checkpointing, torch's or another library's."""
    frame: FrameType | None = sys._getframe()
    while frame and ".checkpoint" not in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return frame is not None


class _SeededDraws:
    """Counts the calls, and gives a call that the backward pass repeats its first number again.

    Checkpointing restores torch's generator for the repeat, so a number from it identifies a call.
    """

    _MOST_KEPT = 1 << 14

    def __init__(self) -> None:
        self._count = 0
        self._checkpointed: dict[int, int] = {}

    def __call__(self) -> int:
        if _is_checkpointed():
            key = _random_draw()
            if torch._C._current_graph_task_id() != -1:  # within a backward pass
                if key not in self._checkpointed:
                    raise RuntimeError(
                        "RankLoss cannot find the directions of the call that checkpointing "
                        "repeats: leave preserve_rng_state on, or give `directions`"
                    )
                return self._checkpointed[key]
            self._checkpointed[key] = self._count
            if len(self._checkpointed) > self._MOST_KEPT:
                del self._checkpointed[next(iter(self._checkpointed))]
        self._count += 1
        return self._count - 1


class RankLoss(torch.nn.Module):
    """The sliced soft-rank divergence of a batch x from a batch y, for autograd.

    Takes the arguments of `fdiv.loss`. Each call draws fresh directions, from torch's generator
    or, given a `seed`, from a sequence of its own. Rows may have any shape, such as an image's.
    CUDA tensors stay on their GPU if fdiv was built with FDIV_CUDA; otherwise, and on any other
    device, they are copied to the host and the gradient back.

    >>> x = torch.tensor([1.0, 2.0, 3.0], requires_grad=True)
    >>> RankLoss()(x, torch.tensor([0.0, 1.0, 2.0])).backward()
    >>> bool(x.grad.sum() > 0)
    True
    """

    def __init__(
        self,
        divergence: str | Callable[..., Any] = "kl",
        *,
        order: int = 64,
        slices: int | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        if isinstance(directions := options.get("directions"), Tensor):
            options["directions"] = directions.detach().double().cpu().numpy()
        self._settings = {"divergence": divergence, "order": order, "slices": slices, **options}
        Options(self._settings)  # refuses a bad option now
        self._stays_on_gpu = _cuda.IS_BUILT and not callable(divergence)
        is_given = not isinstance(directions, str | None)
        is_seeded = options.get("seed") is not None and not is_given
        self._next_draw = _SeededDraws() if is_seeded else _random_draw
        self._calls: dict[object, _Call] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_calls": {}}

    def extra_repr(self) -> str:
        return ", ".join(f"{k}={v!r}" for k, v in self._settings.items() if v is not None)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        """A scalar on the batches' device: float64 if either is, and otherwise float32."""
        if torch.compiler.is_compiling():  # there is nothing to trace in a call of C
            eager: Callable[..., Tensor] = torch.compiler.disable(self.forward)  # type: ignore[no-untyped-call]
            return eager(x, y)
        if torch._C._are_functorch_transforms_active():
            raise RuntimeError(
                "RankLoss works with backward and autograd.grad, not with torch.func"
            )
        if _is_traced():
            raise RuntimeError("RankLoss calls C, which make_fx cannot trace; torch.compile works")
        if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
            raise TypeError("x and y must be tensors; fdiv.loss takes arrays")
        if (device := x.device) != y.device:
            raise ValueError(f"x is on {device}, but y is on {y.device}")
        if not (x.is_cpu or (x.is_cuda and self._stays_on_gpu)):
            return self.forward(x.cpu(), y.cpu()).to(device)
        if x.dtype is not torch.float32 or y.dtype is not torch.float32:
            if x.is_complex() or y.is_complex():
                raise TypeError("x and y must hold real numbers")
            dtype = torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
            x, y = x.to(dtype), y.to(dtype)
        if not torch.is_grad_enabled():
            x, y = x.detach(), y.detach()
        threads = torch.get_num_threads()
        kind = x.shape, y.shape, x.dtype, device, y.requires_grad, threads
        if (call := self._calls.get(kind)) is None:
            if len(self._calls) >= 64:
                self._calls.clear()
            call = self._calls[kind] = _Call(Options({"threads": threads, **self._settings}), x, y)
        try:
            return _apply(x.contiguous(), y.contiguous(), call, self._next_draw())
        except BaseException:
            self._calls.clear()  # interrupted options would cancel the next call too
            raise
