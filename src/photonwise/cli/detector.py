"""The options that describe the noise."""

import argparse
from typing import Any

from photonwise.cli.options import add_settings, by_channel, given
from photonwise.physics.noise import Noise


def add_noise_options(parser: argparse.ArgumentParser, purpose: str, per_channel: bool) -> Any:
    repeat = " Repeat an option to give each channel its own." * per_channel
    group = parser.add_argument_group("noise", purpose + repeat)
    add_settings(group, Noise, per_channel=per_channel, defaults=False)
    return group


def chosen_noise(arguments: argparse.Namespace, present: Any) -> Noise | tuple[Noise, ...]:
    """`present`, one noise or a tuple, with the values that were typed."""
    typed = given(arguments, Noise)
    typed["present"] = list(present) if isinstance(present, tuple) else present
    noises = tuple(values.pop("present").replace(**values) for values in by_channel(typed))
    return noises if len(noises) > 1 else noises[0]
