"""Trains a small network with Shampoo (Gupta, Koren and Singer, 2018).

The inverse fourth roots of all the layers' statistics, whatever their sizes, are one call.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

import eigentile.torch as linalg


class Shampoo:
    """For matrices. It steps along L^(-1/4) G R^(-1/4), where L sums G G^T and R sums G^T G."""

    def __init__(self, weights: Iterable[Tensor], rate: float, period: int = 5) -> None:
        self.weights, self.rate, self.period = list(weights), rate, period
        # L and R of each weight in turn.
        self.statistics = [w.new_zeros(n, n) for w in self.weights for n in w.shape]
        self.roots: list[Tensor] = []
        self.steps = 0

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...]) -> None:
        for k, g in enumerate(gradients):
            self.statistics[2 * k] += g @ g.T
            self.statistics[2 * k + 1] += g.T @ g
        if self.steps % self.period == 0:
            self.roots = linalg.matrix_powerh(self.statistics, -0.25, shift=1e-4)
        self.steps += 1
        for k, (w, g) in enumerate(zip(self.weights, gradients, strict=True)):
            w -= self.rate * self.roots[2 * k] @ g @ self.roots[2 * k + 1]


def network(device: str) -> nn.Module:
    layers = (nn.Linear(16, 64, bias=False), nn.Tanh(), nn.Linear(64, 32, bias=False), nn.Tanh())
    return nn.Sequential(*layers, nn.Linear(32, 4, bias=False)).to(device)


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, inputs = network(device), 3 * torch.randn(512, 16, device=device)
    targets = 3 * network(device)(inputs).detach()
    optimiser = Shampoo(model.parameters(), rate=0.05)
    for step in range(201):
        loss = nn.functional.mse_loss(model(inputs), targets) / targets.var()
        optimiser.step(torch.autograd.grad(loss, optimiser.weights))
        if step % 50 == 0:
            print(f"step {step:3}: relative loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
