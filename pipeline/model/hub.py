"""Published weights, through Hugging Face's client and its cache."""

from functools import partial

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from infra.errors import FashionDNAError, one_line


def published_weights(repository: str, revision: str) -> dict[str, Tensor]:
    download = partial(hf_hub_download, repository, "model.safetensors", revision=revision)
    try:
        try:
            return load_file(download())
        except SafetensorError:  # the client resumes a broken download, but trusts any file in its cache
            return load_file(download(force_download=True))
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        raise FashionDNAError(
            f"downloading {repository} from Hugging Face failed: {one_line(error)}"
        ) from error
