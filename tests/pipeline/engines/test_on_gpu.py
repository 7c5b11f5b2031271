"""The GPU engines on a real GPU. Needs no pytest and no download: `python -m tests.pipeline.engines.test_on_gpu`."""

import io
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image

from benchmarks.seeded import drawn_photos, seeded_model
from pipeline.embedder import Embedder
from pipeline.engines.gpu_feed import Feed
from pipeline.engines.hardware import has_gpu
from pipeline.model.starter_build import STARTER_SPEC
from pipeline.photos.decode import PhotoError
from pipeline.photos.pixels import read_pixels


@unittest.skipUnless(has_gpu(), "needs an NVIDIA GPU")
class OnGpu(unittest.TestCase):
    def test_nvjpeg_gives_nearly_the_pixels_of_the_cpu(self):
        photos = drawn_photos(16)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "nvJPEG refused")
            pixels, errors = Feed(STARTER_SPEC.size, torch.device("cuda")).read(photos)
        expected = np.stack([read_pixels(photo, STARTER_SPEC.size) for photo in photos])
        self.assertEqual(errors, {})
        self.assertLess(np.abs(pixels.cpu().numpy().astype(int) - expected).mean(), 1)

    @torch.no_grad()
    def test_the_triton_kernel_matches_torch(self):
        from pipeline.engines.depthwise_norm import DepthwiseNorm

        for channels in (96, 768, 2048):
            conv = torch.nn.Conv2d(channels, channels, 7, padding=3, groups=channels).cuda()
            norm = torch.nn.LayerNorm(channels).cuda()
            x = torch.randn(3, channels, 14, 10, device="cuda")
            fused = DepthwiseNorm(conv, norm, torch.bfloat16)(x).permute(0, 2, 3, 1).float()
            torch.testing.assert_close(fused, norm(conv(x).permute(0, 2, 3, 1)), atol=0.05, rtol=0.02)

    def test_cuda(self):
        self.check_engine("cuda")

    @unittest.skipUnless(find_spec("tensorrt"), "needs the `gpu` extra")
    def test_tensorrt(self):
        self.check_engine("tensorrt")

    def check_engine(self, name):
        scratch = Path(self.enterContext(TemporaryDirectory()))
        model = seeded_model(STARTER_SPEC, scratch / "model")
        with ThreadPoolExecutor() as pool:  # as a worker with two running versions does
            embedder, _, reference = pool.map(
                lambda engine: Embedder(model, engine, scratch), (name, name, "reference")
            )
        photos = drawn_photos(900)
        png = io.BytesIO()
        Image.open(io.BytesIO(photos[0])).save(png, "PNG")
        articles = [[png.getvalue()], photos[:3], *([photo] for photo in photos[3:])]

        # Every batch size, then full batches on all lanes at once.
        ours = embedder.embed(articles[:2]) + embedder.embed(articles[2:40])
        bad, *rest = embedder.embed_stream([[b"junk"], *articles[40:]])
        similarity = np.array(ours + rest) @ np.array(reference.embed(articles)).T
        self.assertIsInstance(bad, PhotoError)
        self.assertGreaterEqual(similarity.diagonal().mean(), 0.995)
        self.assertGreaterEqual(similarity.diagonal().min(), 0.98)
        # Random weights give similar vectors to all photos, so also check that rows were not mixed up.
        self.assertGreater((similarity.argmax(1) == np.arange(len(articles))).mean(), 0.9)


if __name__ == "__main__":
    unittest.main()
