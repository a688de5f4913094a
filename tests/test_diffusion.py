import pytest
import torch

from backend.diffusion import edm, sampler


def ideal(mean, deviation):
    """The raw network whose denoiser is exact for Gaussian data."""

    def network(scaled, level):
        sigma = (4 * level).exp()[:, None]
        c_skip, c_out, c_in = edm.preconditioning(sigma)
        noisy = scaled / c_in
        clean = mean + (noisy - mean) * deviation**2 / (deviation**2 + sigma**2)
        return (clean - c_skip * noisy) / c_out

    return network


def drawn(**options):
    random = torch.Generator().manual_seed(0)
    return sampler.draw(ideal(0.7, 0.5), (4000, 1), torch.device("cpu"), random, 200, **options)


@pytest.mark.parametrize("churn", [0, 0.05])
def test_the_sampler_draws_a_known_gaussian(churn):
    samples = drawn(churn=churn)
    assert samples.mean() == pytest.approx(0.7, abs=0.04)
    assert samples.std() == pytest.approx(0.5, abs=0.04)


def test_strength_sets_how_far_a_variation_strays():
    start = torch.full((4000, 1), 1.0)
    slight, strong = ((drawn(churn=0, start=start, strength=s) - start).abs().mean() for s in (0.05, 0.7))
    assert slight < 0.1 < 0.3 < strong


def test_the_loss_is_one_for_silence_on_unit_data_and_less_for_the_ideal_network():
    torch.manual_seed(0)
    assert edm.loss(lambda x, _: 0 * x, torch.randn(20000, 1), 0, 1) == pytest.approx(1, abs=0.05)
    narrow = 0.7 + 0.1 * torch.randn(20000, 1)
    assert edm.loss(ideal(0.7, 0.1), narrow, 0, 1) < 0.2 * edm.loss(lambda x, _: 0 * x, narrow, 0, 1)
