import numpy as np
import pytest
from skimage import data

import photonwise as pw


@pytest.fixture(params=pw.methods.METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="session")
def camera():
    return data.camera()[40:232:2, 150:342:2].astype(float)


@pytest.fixture(scope="session")
def psnr():
    def against(shot, image):
        return 10 * np.log10(np.ptp(shot.truth) ** 2 / np.mean((image - shot.truth) ** 2))

    return against
