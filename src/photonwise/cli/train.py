"""Example: photonwise train clean/ --sigma 1.3 --peak 60 --minutes 5 -o model.safetensors. Ctrl-C
keeps the best model so far; a run that was killed resumes when the same command is given again."""

import argparse
from contextlib import closing
from pathlib import Path

from photonwise.cli.blur import add_psf_options, chosen_psf
from photonwise.cli.detector import add_noise_options
from photonwise.cli.display import progress_bar, say
from photonwise.cli.options import add_device, add_overwrite, add_settings, check_suffix, given
from photonwise.cli.treatment import method_named
from photonwise.physics.noise import Noise
from photonwise.physics.psf import Gaussian
from photonwise.pipeline.simulate import Exposure
from photonwise.progress import finish
from photonwise.training.loop import TrainingProgress
from photonwise.training.schedule import Schedule
from photonwise.training.train import TRAINABLE, training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", help="Clean images, degraded on the fly.")
    parser.add_argument(
        "--noisy",
        type=Path,
        metavar="FOLDER",
        help="Noisy images: the clean ones' partners by name, or alone, for photon splitting.",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="The .safetensors file.")
    add_overwrite(parser)
    parser.add_argument("--method", choices=TRAINABLE, default=TRAINABLE[0], help="What to train.")
    parser.add_argument("--paper", action="store_true", help="Train it as it was published.")
    parser.add_argument("--model", type=Path, metavar="FILE", help="Start from this model.")
    add_device(parser)
    add_settings(parser, Schedule)
    parser.add_argument(
        "--peak",
        type=float,
        default=argparse.SUPPRESS,
        metavar="N",
        help="Expected count at a clean image's maximum. [photons]",
    )
    add_psf_options(
        parser, f"Default: a Gaussian of sigma {Gaussian().sigma}; none for --noisy.", False
    )
    add_noise_options(parser, "Poisson counts, or measured from --noisy, unless stated.", False)


def run(arguments: argparse.Namespace) -> int:
    output, status = arguments.output, 0
    check_suffix(output, ".safetensors", arguments.overwrite)
    checkpoint = output.with_suffix(".checkpoint")
    typed = given(arguments, Noise)
    job = training(
        arguments.folder,
        noisy=arguments.noisy,
        method=method_named(arguments.method, arguments.paper, {"model": arguments.model}),
        psf=chosen_psf(arguments, None if arguments.noisy else Gaussian()),
        noise=Noise(**typed) if typed else None,
        checkpoint=checkpoint,
        device=arguments.device,
        **given(arguments, Schedule, Exposure),
    )
    last = TrainingProgress("", 0, 0)
    with closing(job), progress_bar() as show:

        def watch(report: TrainingProgress) -> None:
            nonlocal last
            last, losses = report, report.validation_losses
            loss = f", validation {losses[-1][1]:.2f} dB" if losses else ""
            device = f" on {report.device}" if report.device else ""
            show(report.stage + device + loss, report.step, report.steps)

        try:
            model = finish(job, watch)
        except KeyboardInterrupt:
            if last.best is None:
                raise
            model, status = last.best, 130
    model.save(output)
    if not status:
        checkpoint.unlink(missing_ok=True)
    say(last.notes)
    gain = model.trained_for["validation_gain"]
    outcome = f"{gain:.2f} dB better than" if model.trained_for["steps"] else "no different from"
    print(f"{output}: {outcome} the starting model, after {last.step} steps on {last.device}.")
    return status
