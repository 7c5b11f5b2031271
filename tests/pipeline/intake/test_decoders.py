import asyncio

from pipeline.intake.decoders import Decoders
from pipeline.photos.decode import PhotoError
from tests.poison import die_on_poison


def test_a_photo_that_keeps_killing_its_decoder_fails_alone():

    async def render_all():
        decoders = Decoders(die_on_poison)
        results = await asyncio.gather(
            *map(decoders.render, [b"a", b"poison", b"b", b"c"]), return_exceptions=True
        )
        decoders.close()
        return results

    first, poisoned, *rest = asyncio.run(render_all())
    assert [first, *rest] == [b"A", b"B", b"C"]
    assert isinstance(poisoned, PhotoError)
    assert "killed the decoder" in str(poisoned)
