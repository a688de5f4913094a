from functools import partial

import pytest
import torch

from backend.diffusion import edm, sampler
from backend.diffusion.guided import GuidedSampler


def ideal(mean, deviation):
    """The raw network whose denoiser is exact for Gaussian data."""

    def network(scaled, level):
        sigma = (4 * level).exp()[:, None]
        c_skip, c_out, c_in = edm.EDM.preconditioning(sigma)
        noisy = scaled / c_in
        clean = mean + (noisy - mean) * deviation**2 / (deviation**2 + sigma**2)
        return (clean - c_skip * noisy) / c_out

    return network


def sampled(network=None, churn=0, start=None, strength=1, **options):
    torch.manual_seed(0)
    levels, network = sampler.levels_for(200, strength, 0.03), network or ideal(0.7, 0.5)

    def network_at(sigma):
        return partial(network, level=edm.c_noise(torch.tensor([sigma])))

    return sampler.sample(network_at, levels, lambda: torch.randn(4000, 1), churn, start, **options)


@pytest.mark.parametrize("churn", [0, 0.05])
def test_the_sampler_reproduces_a_known_gaussian(churn):
    samples = sampled(churn=churn)
    assert samples.mean() == pytest.approx(0.7, abs=0.04)
    assert samples.std() == pytest.approx(0.5, abs=0.04)


def test_strength_sets_how_far_a_variation_strays():
    start = torch.full((4000, 1), 1.0)
    slight, strong = ((sampled(churn=0, start=start, strength=s) - start).abs().mean() for s in (0.05, 0.7))
    assert slight < 0.1 < 0.3 < strong


def test_the_loss_is_one_for_zero_output_on_unit_data_and_less_for_the_ideal_network():
    torch.manual_seed(0)
    assert edm.loss(lambda x, _: 0 * x, torch.randn(20000, 1), (0, 1)) == pytest.approx(1, abs=0.05)
    narrow = 0.7 + 0.1 * torch.randn(20000, 1)
    assert edm.loss(ideal(0.7, 0.1), narrow, (0, 1)) < 0.2 * edm.loss(lambda x, _: 0 * x, narrow, (0, 1))


SIGMA = torch.logspace(-2.7, 1.9, 40, dtype=torch.float64)


def test_a_c_ratio_of_zero_is_edm():
    c_skip, c_out, c_in = edm.Weighting(c_ratio=0, sigma_reg=0.3).preconditioning(SIGMA)
    assert c_skip == pytest.approx(1 / (SIGMA**2 + 1))
    assert c_out == pytest.approx(SIGMA / (SIGMA**2 + 1).sqrt())
    assert c_in == pytest.approx((SIGMA**2 + 1).rsqrt())
    clean = torch.cat([torch.randn(20000, 1), torch.full((10000, 1), 50.0)])
    ignored = edm.loss(
        lambda x, _: 0 * x, clean, (0, 1), edm.Weighting(c_ratio=0), torch.arange(30000) >= 20000
    )
    assert ignored == pytest.approx(1, abs=0.05)


def test_the_weights_keep_the_ratio_of_equation_8_and_inputs_and_targets_keep_unit_variance():
    weighting = edm.Weighting(c_ratio=0.01, sigma_reg=0.6)
    weight = weighting.pool_weight(SIGMA)
    assert weight / (1 - weight) == pytest.approx(0.01 / (SIGMA**4 * (1 + SIGMA) ** 2), rel=1e-5)
    (c_skip, c_out, c_in), variance = weighting.preconditioning(SIGMA), 1 - weight + weight * 0.36
    assert c_in**2 * (variance + SIGMA**2) == pytest.approx(1)
    assert ((1 - c_skip) ** 2 * variance + c_skip**2 * SIGMA**2) / c_out**2 == pytest.approx(1)


def test_guidance_moves_samples_past_the_condition():
    class Ideal:
        def adaln_params(self, level, condition):
            return torch.stack(torch.broadcast_tensors(level, condition[:, 0]), dim=1)

        def forward_modulated(self, scaled, adaln_params, weak_rows=0):
            return ideal(adaln_params[1, :, None], 0.5)(scaled, adaln_params[0])

    guided, uncond = GuidedSampler(Ideal(), 200, churn=0), torch.zeros(4000, 1)
    noises = guided.noises(uncond, torch.Generator().manual_seed(0))
    means = [
        guided.sample_batch(uncond, noises, uncond + 0.5, uncond, weight, 1).mean() for weight in (0, 1, 2)
    ]
    assert means == pytest.approx([0, 0.5, 1], abs=0.05)


def test_fresh_noise_narrows_the_samples_only_where_it_is_added():
    wide = ideal(0, 3)
    assert sampled(wide, churn=1).std() < 0.8 * 3 and sampled(wide, churn=1, churn_below=0.3).std() > 0.9 * 3
