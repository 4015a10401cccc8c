"""Runs that share a memory skip what has not changed, and still give the same pixels."""

import numpy as np
import pytest
from skimage import data

import photonwise as pw
from photonwise.methods import LearnedPrior, learned_prior
from photonwise.physics.blur import Blur
from photonwise.pipeline import channels
from photonwise.pipeline.memory import Memory
from photonwise.pipeline.plan import planning
from photonwise.pipeline.run import running
from photonwise.progress import finish

STAGES = {
    "screening": (channels, "screen"),
    "blur": (Blur, "of"),
    "ladder": (learned_prior, "climb"),
}


@pytest.mark.parametrize(
    ("change", "repeated"),
    [
        ({"method": LearnedPrior(iterations=12, strength=2)}, set()),
        ({"method": pw.methods.RichardsonLucy(iterations=5)}, set()),
        ({"method": LearnedPrior(iterations=20)}, {"ladder"}),
        ({"noise": pw.Noise(r=5)}, {"screening", "ladder"}),
        ({"psf": pw.psf.Gaussian(2)}, {"screening", "blur", "ladder"}),
        ({}, {"screening", "ladder"}),  # the pixels are edited in place instead
    ],
)
def test_only_what_a_change_touches_is_done_again(change, repeated, monkeypatch):
    shot = pw.simulate(data.camera()[100:164, 200:264], pw.psf.Gaussian(1.3))
    first = finish(planning(shot.image, shot.psf, method=LearnedPrior(iterations=12)))
    second = finish(planning(shot.image, recipe=first.recipe, **change))
    memory, block, done = Memory(), shot.image[None, None], set()
    finish(running(first, block, memory=memory))
    if not change:
        block[..., :20] *= 2
    expected = finish(running(second, block)).image

    for stage, (owner, name) in STAGES.items():
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real, s=stage: done.add(s) or f(*a))
    np.testing.assert_array_equal(finish(running(second, block, memory=memory)).image, expected)
    assert done == repeated
