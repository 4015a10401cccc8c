"""The training loop, for any module and any source of examples."""

import copy
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from photonwise.networks.model import Model
from photonwise.networks.prior import PriorNetwork
from photonwise.networks.unrolled import UnrolledSolver
from photonwise.progress import finish
from photonwise.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from photonwise.training.examples import Example
from photonwise.training.optimiser import Optimiser
from photonwise.training.schedule import Schedule

Loss = Callable[[Tensor, Tensor], Tensor]
VALIDATIONS = 25  # in a run, at most
LEAST_INTERVAL = 15  # steps between them
CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class TrainingProgress:
    """The state of a run. Losses are (step, value), by default in dB of error over the noise."""

    stage: str
    step: int
    steps: int  # an estimate, when the run is timed
    seconds_left: float | None = None
    training_losses: tuple[tuple[int, float], ...] = ()
    validation_losses: tuple[tuple[int, float], ...] = ()
    # "input", "restored" and "weights" of a validation crop, as (channels, *space). It is a new
    # dictionary after each validation.
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    best: Model | None = None  # the model that validated best so far
    device: str = ""
    notes: tuple[str, ...] = ()  # files that were skipped, and why


@dataclass(frozen=True)
class Task:
    """A model to improve in place, and what to improve it on."""

    model: Model
    batch: Callable[[int], Example]
    validation: Sequence[Example]
    learning_rate: float
    loss: Loss | None = None
    least_gain: float = 0.0  # in validation loss, for the starting model to be given up
    mixed_conditions: bool = False
    bfloat16: bool = False  # for the convolutions; much slower where it is not native

    def estimate(self, example: Example) -> Tensor:
        """The estimate on the padded grid."""
        module, data = self.model.module, example.data
        if isinstance(module, PriorNetwork):
            assert example.rungs is not None and example.steps is not None
            return finish(module.refining(data, example.rungs.split(1, 1), example.steps))
        if isinstance(module, UnrolledSolver):
            return module.estimate(data)
        return data.grid.mirror(module(data))

    def cost(self, example: Example, estimate: Tensor) -> Tensor:
        data = example.data
        output = data.grid.crop(data.blur.forward(estimate) if example.held_out else estimate)
        if self.loss:
            return self.loss(output, example.target)
        errors = ((output - example.target).square() / data.noise.variance(data.level)).flatten(1)
        if not self.mixed_conditions:
            return 10 * errors.mean().log10()
        # A logarithm a crop makes every exposure count alike; the floor restrains empty ones.
        floor = torch.full_like(errors[:, 0], 0.03)
        if data.dimensions == 3:  # and easy volumes, which would teach it to smooth the hard ones
            floor = floor + 0.012 * (example.target / data.typical_deviation).flatten(1).var(1)
        return 10 * (errors.mean(1) + floor).log10().mean()


def fitting(
    task: Task, schedule: Schedule, checkpoint: Path | None = None, identity: str = ""
) -> Generator[TrainingProgress, None, Model]:
    """Train, and return the model that validated best, which may be the one it started from."""
    module = (
        task.model.module.requires_grad_(True) if task.model.architecture else task.model.module
    )
    device = task.validation[0].target.device
    optimiser, best_module = Optimiser(module), copy.deepcopy(module)

    def tensors() -> dict[str, Tensor]:
        parts = {
            "now": module.state_dict(),
            "best": best_module.state_dict(),
            "": optimiser.moments,
        }
        return {f"{part}.{name}": t for part, named in parts.items() for name, t in named.items()}

    state = RunState(identity=identity + schedule.model_dump_json())
    if checkpoint and checkpoint.exists():
        state = load_checkpoint(checkpoint, state.identity, tensors())
    started = time.monotonic() - state.seconds
    report, recent, saved_at = None, list[Tensor](), state.seconds

    while True:
        fraction = schedule.fraction(state.step, state.seconds)
        last = state.validation_losses[-1][0] if state.validation_losses else None
        due = (
            last is None
            or (fraction >= 1 and last < state.step)
            or (
                state.step >= last + LEAST_INTERVAL
                and fraction >= state.validated_at + 1 / VALIDATIONS
            )
        )
        if due or report is None:
            loss, pictures = _validate(task)
            if due:
                state.validated_at = fraction
                state.validation_losses.append((state.step, loss))
                if recent:
                    state.training_losses.append((state.step, float(torch.stack(recent).nanmean())))
                    recent.clear()
                if loss < state.best_loss - task.least_gain * (state.best_step == 0):
                    state.best_loss, state.best_step = loss, state.step
                    best_module = copy.deepcopy(module)
            report = _report(task, state, best_module, pictures, device)
        if checkpoint and (due or state.seconds - saved_at > CHECKPOINT_SECONDS):
            save_checkpoint(checkpoint, state, tensors())
            saved_at = state.seconds
        left = state.seconds * (1 - fraction) / fraction if fraction else None
        steps = round(state.step / fraction) if fraction else schedule.steps
        yield replace(report, step=state.step, steps=steps, seconds_left=left)
        if fraction >= 1:
            break

        example = task.batch(state.step)
        with torch.autocast(device.type, torch.bfloat16, enabled=task.bfloat16):
            estimate = task.estimate(example)
        cost = task.cost(example, estimate)
        cost.backward()
        optimiser.step(schedule.rate(state.step, state.seconds, task.learning_rate), state.step + 1)
        recent.append(cost.detach())
        state.step, state.seconds = state.step + 1, time.monotonic() - started

    assert report.best is not None
    return report.best


@torch.no_grad()
def _validate(task: Task) -> tuple[float, dict[str, np.ndarray]]:
    module = task.model.module.eval()
    estimates = [task.estimate(example) for example in task.validation]
    loss = torch.stack(list(map(task.cost, task.validation, estimates))).mean()
    data, estimate = task.validation[0].data, estimates[0]
    if isinstance(module, UnrolledSolver):
        weights = module.weights(data)
    else:
        weights = 1 / data.noise.variance(data.blur.forward(estimate))
    module.train()
    shown = {"input": data.counts, "restored": estimate, "weights": weights}
    return float(loss), {name: data.grid.crop(x)[0].cpu().numpy() for name, x in shown.items()}


def _report(
    task: Task, state: RunState, best: nn.Module, pictures: dict, device: torch.device
) -> TrainingProgress:
    trained_for = task.model.trained_for | {
        "steps": state.best_step,
        "validation_gain": round(state.validation_losses[0][1] - state.best_loss, 3),
    }
    module = copy.deepcopy(best).cpu().eval().requires_grad_(False)
    return TrainingProgress(
        "Training",
        state.step,
        state.step,
        training_losses=tuple(state.training_losses),
        validation_losses=tuple(state.validation_losses),
        pictures=pictures,
        best=Model(module, task.model.architecture, trained_for),
        device=str(device),
    )
