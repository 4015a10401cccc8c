import numpy as np
import pytest

import photonwise as pw
from photonwise.gui.layers import facts


@pytest.mark.parametrize(("axes", "shape"), [("YX", (12, 14)), ("ZCYX", (3, 2, 12, 14))])
def test_a_result_opens_as_layers_at_the_images_scale(model, axes, shape):
    data = np.random.default_rng(0).poisson(30, shape)
    image = pw.Image(data, axes, {"Y": 0.1, "X": 0.1})
    method = pw.methods.RichardsonLucy(iterations=2)
    result = pw.restore(image, pw.psf.Gaussian(), method=method, noise=pw.Noise())
    assert result.to_napari(model) is model
    for role, values in [(None, data), ("restored", result.image), ("weights", result.weights)]:
        layers = [layer for layer in model.layers if facts(layer).get("role") == role]
        shown = np.stack([layer.data for layer in layers], 1) if "C" in axes else layers[0].data
        np.testing.assert_array_equal(shown, values)
        assert all(layer.scale[-1] == 0.1 for layer in layers)
