from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample_poly

from app.analysis.modal.filters import decimate
from app.analysis.modal.settings import ModalSettings
from app.analysis.modal.tracking import assign, find_references, further_references
from app.analysis.modal.window import identify, identify_window
from app.simulation.arch import FREQUENCIES_HZ, mode_shapes, simulate_ambient, simulate_tone

BAND = ModalSettings(band_hz=(0.5, 5))
TEN_MINUTES = 600 * 10**9


def frequencies(found):
    return [mode.frequency_hz for mode in found.modes]


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_known_modes_are_found_from_one_channel_up(channels):
    found = identify(simulate_ambient(minutes=40, channels=channels), 50, BAND)
    assert frequencies(found) == pytest.approx(FREQUENCIES_HZ, rel=0.003)
    assert [mode.damping_ratio for mode in found.modes] == pytest.approx([0.012] * 4, rel=0.25)
    for mode, shape in zip(found.modes, mode_shapes(4, channels), strict=True):
        assert (mode.shape @ shape) ** 2 / (shape @ shape) > 0.98


@pytest.mark.parametrize("rate", [10, 128, 400])
def test_decimation_keeps_a_known_frequency(rate):
    record = simulate_ambient([1.3, 3.9], sample_rate_hz=rate, minutes=30, channels=2)
    assert frequencies(identify(record, rate, ModalSettings(band_hz=(0.5, 4)))) == pytest.approx(
        [1.3, 3.9], rel=0.003
    )


@pytest.mark.parametrize("channels", [1, 4])
def test_noise_gives_no_mode(channels):
    for seed in range(25):
        white = simulate_ambient([], channels=channels, seed=seed)
        assert identify(white.cumsum(axis=1) if seed % 2 else white, 50, BAND).reason == "no_clear_mode"


def test_close_modes_keep_their_places_when_one_drops_past_the_other():
    def modes(hz, seed):
        return identify(simulate_ambient(hz, seed=seed), 50, BAND).modes

    references = find_references([modes([2.0, 2.1], seed) for seed in range(4)])
    damaged = assign(references, modes([2.0, 1.89], 9))
    assert [damaged[0].frequency_hz, damaged[1].frequency_hz] == pytest.approx([2.0, 1.89], rel=0.005)


@pytest.mark.parametrize(("hz", "channels"), [(2.0, 5), (3.7, 3)])
def test_two_modes_one_percent_apart_are_both_found_with_their_own_shapes(hz, channels):
    truth = [hz, 1.01 * hz]
    windows = [
        identify(
            simulate_ambient(truth, 0.01, 12.5, channels=channels, noise=0.05, seed=seed), 12.5, BAND
        ).modes
        for seed in range(20)
    ]
    references = find_references(windows)
    assert [reference.frequency_hz for reference in references] == pytest.approx(truth, rel=0.002)
    for reference, shape in zip(references, mode_shapes(2, channels), strict=True):
        assert reference.mac(shape) > 0.95
    assert sum(len(assign(references, modes)) == 2 for modes in windows) >= 18


@pytest.mark.parametrize(
    ("shape", "wander", "runs"),
    [([0.3, 1, -0.5, 0.6], 0.01, 1), ([0.3, 1, -0.5, 0.6], 0.006, 0.5), ([1], 0.01, 1)],
)
def test_a_tone_whose_speed_wanders_is_no_mode(shape, wander, runs):
    for seed in range(4):
        tone = simulate_tone(4.3, shape, wander, seed=seed)
        tone[:, round(runs * 30_000) :] = 0
        found = identify(simulate_ambient([1.2, 3.1], channels=len(shape), seed=seed) + tone, 50, BAND)
        assert frequencies(found) == pytest.approx([1.2, 3.1], rel=0.01)
        assert np.mean(found.tones_hz) == pytest.approx(4.3, rel=0.02)


@pytest.mark.parametrize(("channels", "tone_hz", "amplitude"), [(4, 3.15, 1), (4, 3.06, 8), (1, 3.15, 2)])
def test_a_steady_tone_does_not_pull_the_mode_beside_it(channels, tone_hz, amplitude):
    for seed in range(4):
        record = simulate_ambient([1.2, 3.1], 0.01, channels=channels, seed=seed)
        tone = simulate_tone(tone_hz, amplitude * mode_shapes(2, channels)[1], seed=seed)
        found = identify(record + tone, 50, BAND)
        assert frequencies(found) == pytest.approx([1.2, 3.1], rel=0.005)
        assert found.tones_hz == pytest.approx([tone_hz], rel=0.001)


@pytest.mark.parametrize("channels", [1, 4])
def test_lightly_damped_modes_are_not_taken_for_tones(channels):
    truth = [0.7, 0.9, 2.2]
    for seed in range(8):
        found = identify(simulate_ambient(truth, 0.002, 12.5, channels=channels, seed=seed), 12.5, BAND)
        assert (frequencies(found), found.tones_hz) == (pytest.approx(truth, rel=0.005), [])


def test_the_spread_across_orders_grows_with_the_noise():
    def spread(noise):
        records = (simulate_ambient([2], 0.02, 12.5, noise=noise, seed=seed) for seed in range(6))
        return np.median([identify(record, 12.5, BAND).modes[0].order_spread_hz for record in records])

    assert 0 < spread(0.3) < spread(5) < 0.02


def test_a_tracked_mode_that_has_changed_is_not_taken_up_as_another():
    def windows(hz):
        records = (simulate_ambient(hz, 0.01, 12.5, channels=1, seed=seed) for seed in range(3))
        return [identify(record, 12.5, BAND).modes for record in records]

    references = find_references(windows([2.0]))
    faint = [[replace(mode, prominence=mode.prominence / 20)] for (mode,) in windows([1.8])]
    assert [assign(references, modes) for modes in faint] == [{}] * 3
    assert further_references(references, faint, BAND.band_hz) == []
    (beside,) = further_references(references, windows([2.0, 1.8]), BAND.band_hz)
    assert beside.frequency_hz == pytest.approx(1.8, rel=0.005)


def test_a_window_that_cannot_be_trusted_says_why():
    record, times = simulate_ambient(), np.arange(30_000) * 20_000_000

    def reason(keep=slice(None), values=record):
        return identify_window([(times[keep], channel[keep]) for channel in values], TEN_MINUTES, BAND).reason

    assert reason() is None
    assert reason(np.delete(np.arange(30_000), [100, 9_000])) is None
    assert reason(values=np.vstack([record[:3], np.zeros(30_000)])) is None
    assert reason(np.r_[:10_000, 11_000:30_000]) == reason(np.s_[:15_000]) == "gaps"
    assert reason(values=record.clip(-3, 3)) == "clipping"
    assert reason(values=0 * record) == "flat"
    assert reason(np.s_[::10]) == "rate_too_low"


def test_the_published_modes_of_a_real_building_are_found_in_every_window(shared_data):
    record = pd.read_parquet(shared_data / "palisaden_ambient_100hz.parquet").to_numpy(float).T
    for window in np.split(record, 9, axis=1):
        found = identify(window, 100, ModalSettings(band_hz=(1, 8)))
        assert [hz for hz in frequencies(found) if hz < 3] == pytest.approx([1.882, 2.421, 2.689], rel=0.005)
        assert found.tones_hz == []


@pytest.mark.parametrize(("samples", "factor"), [(6_000, 5), (6_001, 5), (1_999, 2), (30_017, 64)])
def test_decimation_agrees_with_scipy(samples, factor):
    values = 9.81 + np.random.default_rng(0).normal(size=samples).cumsum()
    assert decimate(values, factor) == pytest.approx(resample_poly(values, 1, factor, padtype="line"))
