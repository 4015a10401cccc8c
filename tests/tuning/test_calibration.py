import math

import imageio.v3 as iio
import numpy as np
import pytest
from skimage import data

import photonwise as pw
from photonwise.pipeline.calibrate import noise_reports

PSF = pw.psf.Gaussian(1.3)
SCENES = {"camera": data.camera(), "cell": data.cell()[:512, :512]}
CAMERA = {"gain": 2.2, "offset": 100, "read_noise": 1.5}


def record(scene="camera", peak=200, psf=PSF, seed=0, **noise):
    return pw.simulate(SCENES[scene], psf, peak=peak, noise=pw.Noise(**noise), seed=seed).image


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("peak", [5, 200, 5000])
@pytest.mark.parametrize("noise", [{"gain": 0.37}, CAMERA])
def test_poisson_data_give_their_gain_and_no_r(scene, peak, noise):
    (report,) = noise_reports(record(scene, peak, **noise))
    assert report.kind == "poisson" and math.isinf(report.noise.r)
    assert report.noise.gain == pytest.approx(noise["gain"], rel=0.05)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("r", [3, 9, 50])
def test_overdispersed_data_give_their_r(scene, r):
    (report,) = noise_reports(record(scene, gain=2.2, offset=100, r=r))
    assert report.kind == "overdispersed"
    assert report.noise.r == pytest.approx(r, rel=0.15)
    assert report.noise.gain == pytest.approx(2.2, rel=0.05)


def test_stated_values_are_kept_and_give_the_read_noise():
    noise = pw.calibrate(record(peak=40, **CAMERA), offset=100, r=1000)
    assert (noise.offset, noise.r) == (100, 1000)
    assert noise.read_noise == pytest.approx(1.5, rel=0.15)


def test_dark_frames_give_the_offset_and_the_read_noise():
    dark = np.random.default_rng(0).normal(100, 3.3, (4, 64, 64))
    dark[:, 3, 3] = 4000
    noise = pw.calibrate(record(**CAMERA), dark=dark)
    assert dict(noise) == pytest.approx(dict(pw.Noise(**CAMERA)), rel=0.04)


def test_repeated_frames_give_the_gain_of_a_sharp_bright_scene():
    frames = [record(peak=20_000, psf=None, seed=seed, **CAMERA) for seed in range(3)]
    assert pw.calibrate(frames[0], repeats=frames).gain == pytest.approx(2.2, rel=0.03)


def test_each_channel_has_its_own_noise():
    noises = pw.calibrate(np.stack([record(gain=0.5), record(gain=7)]))
    assert [noise.gain for noise in noises] == pytest.approx([0.5, 7], rel=0.05)


def test_correlated_noise_is_measured():
    (report,) = noise_reports(record(correlation=0.5, gain=3))
    assert report.kind == "correlated" and "correlated" in report.summary
    assert report.noise.correlation == pytest.approx(0.5, abs=0.05)
    assert report.noise.gain == pytest.approx(3, rel=0.15)


def test_coarse_quantisation_is_named():
    assert noise_reports(record(gain=0.04).round())[0].kind == "quantised"


def test_a_clean_image_does_not_get_worse():
    clean = data.astronaut()[:256, 128:384, 1]
    assert np.sqrt(np.mean((pw.restore(clean).image - clean) ** 2)) < 1  # grey levels, of 255


def test_it_says_when_it_cannot_tell(shared):
    photo = pw.read(shared / "photos" / "Kodak24" / "kodim05.png")
    for image in (photo, data.checkerboard(), np.arange(30).reshape(5, 6)):
        assert "Cannot tell" in noise_reports(image)[0].summary


@pytest.mark.parametrize("quality", [60, 90])
def test_a_noisy_jpeg_still_improves(quality):
    shot = pw.simulate(SCENES["camera"][:256], PSF, peak=40, noise=pw.Noise(gain=4))
    grey = shot.image.clip(0, 255).astype(np.uint8)
    jpeg = iio.imread(iio.imwrite("<bytes>", grey, extension=".jpg", quality=quality))
    before, after = (np.mean((x - shot.truth) ** 2) for x in (jpeg, pw.restore(jpeg, PSF).image))
    assert after < before / 2


def test_two_frames_from_one_camera_agree(shared):
    files = (shared / "realnoise" / "convallaria_single").glob("*.tif")
    first, second = (pw.calibrate(pw.read(file)) for file in files)
    assert first.gain == pytest.approx(second.gain, rel=0.05)


@pytest.mark.parametrize("name", ["Confocal_MICE_1", "TwoPhoton_BPAE_G_1", "WideField_BPAE_R_1"])
def test_real_frames_come_out_better(name, shared):
    folder = shared / "realnoise" / "fmd_test_mix"
    raw, truth = (pw.read(folder / kind / f"{name}.png").data * 1.0 for kind in ("raw", "gt"))
    before, after = (np.mean((x - truth) ** 2) for x in (raw, pw.restore(raw).image))
    assert 10 * np.log10(before / after) > 2


@pytest.mark.parametrize("peak", [300, 5000])
@pytest.mark.parametrize("gain", [1, 2.5])
def test_small_bright_objects_in_the_dark_are_not_taken_for_a_clean_image(peak, gain):
    y, x = np.mgrid[:256, :256]
    discs = np.hypot(y % 64 - 32, x % 64 - 30) < 14
    (report,) = noise_reports(pw.simulate(discs, PSF, peak=peak, noise=pw.Noise(gain=gain)).image)
    assert (report.kind, report.noise) == ("poisson", pw.Noise(gain=gain))
    assert noise_reports(discs * peak)[0].kind != "poisson"
