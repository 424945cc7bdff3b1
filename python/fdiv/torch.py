"""The rank loss for PyTorch. `import fdiv` alone does not import this, or torch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._loss import Batches, compute, sizes
from ._options import Options

__all__ = ["RankLoss"]


def _address(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def _refuse_second_derivative() -> None:
    if torch.is_grad_enabled():
        raise RuntimeError("RankLoss has no second derivative, so create_graph must be False")


class _OnProcessor(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, call: tuple[Options, Batches]) -> Tensor:
        options, batches = call
        value = x.new_empty(())
        grad_x = torch.empty_like(x) if ctx.needs_input_grad[0] else None
        grad_y = torch.empty_like(y) if ctx.needs_input_grad[1] else None
        batches.value, batches.grad_x, batches.grad_y = map(_address, (value, grad_x, grad_y))
        options.run(compute, batches, options)
        ctx.save_for_backward(grad_x, grad_y)
        return value

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        _refuse_second_derivative()
        return *(None if grad is None else grad * scale for grad in ctx.saved_tensors), None


class RankLoss(torch.nn.Module):
    """The sliced soft-rank divergence of a batch x from a batch y, for autograd.

    Takes the arguments of `fdiv.loss`. Each call draws fresh directions, from torch's generator
    or, given a `seed`, from a sequence of its own. Rows may have any shape, such as an image's.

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
        if x.is_cpu:
            return self._apply_function(_OnProcessor, x, y)
        return self._apply_function(_OnProcessor, x.cpu(), y.cpu()).to(x.device)

    def _apply_function(self, function: Any, x: Tensor, y: Tensor) -> Tensor:
        x, y = x.contiguous(), y.contiguous()
        shape = sizes(x.shape, y.shape)
        batches = Batches(x.dtype is torch.float32, *shape, x.data_ptr(), y.data_ptr())
        batches.draw = self._next_draw()
        try:
            value: Tensor = function.apply(x, y, (self._prepared(), batches))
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
