"""The rank loss for PyTorch. `import fdiv` alone does not import this, or torch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _cuda
from ._loss import Batches, compute, sizes
from ._options import Options

__all__ = ["RankLoss"]


def _compute_on_gpu(batches: Batches, options: Options, like: Tensor) -> None:
    index, salt = like.get_device(), None
    if torch.cuda.is_current_stream_capturing():  # each replay needs fresh directions too
        salt = torch.randint(1 << 62, (), device=like.device)
    workspace = like.new_empty(_cuda.workspace_bytes(batches, options) // like.itemsize)
    # torch.cuda.current_stream builds an object, which takes as long as launching a kernel.
    stream = torch._C._cuda_getCurrentRawStream(index)
    _cuda.loss(index)(batches, options, stream, workspace.data_ptr(), _address(salt))


def _address(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


class _Function(torch.autograd.Function):
    """The gradients come with the value, so the backward pass only scales them."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, options: Options, draw: int) -> Tensor:
        needs = ctx.needs_input_grad
        value = x.new_empty(())
        grad_x = torch.empty_like(x) if needs[0] else None
        grad_y = torch.empty_like(y) if needs[1] else None
        addresses = map(_address, (x, y, value, grad_x, grad_y))
        batches = Batches(x.dtype is torch.float32, *sizes(x.shape, y.shape), *addresses, draw)
        if x.is_cuda:
            _compute_on_gpu(batches, options, x)
        else:
            options.run(compute, batches, options)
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
        self._draws = 0
        # By torch's thread count. Options are made once, since a step is short.
        self._options: dict[int, Options] = {}
        self._prepared()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_options": {}}

    def extra_repr(self) -> str:
        return ", ".join(f"{k}={v!r}" for k, v in self._settings.items() if v is not None)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        """A scalar on the batches' device: float64 if either is, and otherwise float32."""
        if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
            raise TypeError("x and y must be tensors; fdiv.loss takes arrays")
        if x.device != y.device:
            raise ValueError(f"x is on {x.device}, but y is on {y.device}")
        if x.dtype is not torch.float32 or y.dtype is not torch.float32:
            if x.is_complex() or y.is_complex():
                raise TypeError("x and y must hold real numbers")
            dtype = torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
            x, y = x.to(dtype), y.to(dtype)
        if not torch.is_grad_enabled():
            x, y = x.detach(), y.detach()
        if x.is_cpu or (
            x.is_cuda and _cuda.IS_BUILT and not callable(self._settings["divergence"])
        ):
            return self._where_they_are(x, y)
        return self._where_they_are(x.cpu(), y.cpu()).to(x.device)

    def _where_they_are(self, x: Tensor, y: Tensor) -> Tensor:
        try:
            value: Tensor = _Function.apply(  # type: ignore[no-untyped-call]
                x.contiguous(), y.contiguous(), self._prepared(), self._next_draw()
            )
        except BaseException:
            self._options.clear()  # interrupted options would cancel the next call too
            raise
        return value

    def _prepared(self) -> Options:
        threads = torch.get_num_threads()
        if threads not in self._options:
            self._options[threads] = Options({"threads": threads, **self._settings})
        return self._options[threads]

    def _next_draw(self) -> int:
        if self._settings.get("seed") is None:
            return int(torch.randint(1 << 62, (), device="cpu"))
        self._draws += 1
        return self._draws - 1
