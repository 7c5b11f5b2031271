import pytest
import torch

from infra.errors import FashionDNAError
from pipeline.model.colour import COLOUR_WIDTH, ColourHistogram
from pipeline.model.encoder import Encoder, PhotoEncoder
from pipeline.model.spec import Spec

TINY = Spec("convnext_atto", depths=(1, 1, 1, 1), width=32, height=64)


@pytest.fixture(scope="module")
def encoder():
    torch.manual_seed(0)
    return Encoder(TINY).eval().requires_grad_(False)


@pytest.fixture
def pixels():
    """Two articles of three photos, each photo in its own colour."""
    return torch.randint(0, 200, (2, 3, 1, 1, 3), dtype=torch.uint8) + torch.randint(
        0, 50, (2, 3, 64, 32, 3), dtype=torch.uint8
    )


def test_an_embedding_is_128_numbers_of_unit_length(encoder, pixels):
    embeddings = encoder(pixels)
    assert embeddings.shape == (2, 128)
    torch.testing.assert_close(embeddings.norm(dim=1), torch.ones(2))


def test_neither_photo_order_nor_the_rest_of_the_batch_matters(encoder, pixels):
    torch.testing.assert_close(encoder(pixels[:1, [2, 0, 1]])[0], encoder(pixels)[0])


def test_every_photo_counts(encoder, pixels):
    assert not torch.allclose(encoder(pixels[:1, :2])[0], encoder(pixels)[0], atol=1e-3)


def test_features_stay_float32_under_mixed_precision(encoder, pixels):
    with torch.autocast("cpu", torch.bfloat16):
        features = encoder.photo(pixels[0])
    assert torch.equal(features[:, -COLOUR_WIDTH:], encoder.photo(pixels[0])[:, -COLOUR_WIDTH:])


def test_the_largest_class_of_backbone_fits_the_same_head():
    with torch.device("meta"):
        encoder = Encoder(Spec("convnext_xlarge"))
        maps = encoder.photo.backbone.forward_features(torch.zeros(1, 3, 224, 160))
    assert sum(parameter.numel() for parameter in encoder.parameters()) > 300e6
    assert maps.shape == (1, encoder.fusion.form.in_features, 7, 5)


def test_near_colours_have_nearer_histograms_than_far_ones():
    colours = torch.tensor([[200.0, 30, 30], [190, 35, 40], [30, 30, 200]])
    red, other_red, blue = ColourHistogram(32, 32)(colours[..., None, None].expand(3, 3, 32, 32))
    assert red.norm() == pytest.approx(1, abs=1e-4)
    assert red @ other_red > 0.9 > 0.1 > red @ blue


def test_a_backbone_that_is_no_convnext_is_refused():
    with pytest.raises(FashionDNAError, match="no ConvNeXt named 'resnet18'"):
        PhotoEncoder(Spec("resnet18"))


def test_a_size_whose_edge_the_backbone_would_drop_is_refused():
    with pytest.raises(FashionDNAError, match="multiples of 32"):
        Spec(width=150)
