import sys
from pathlib import Path

import timm
import torch

from pipeline.model.encoder import Encoder
from pipeline.model.spec import Spec
from pipeline.model.starter import STARTER_VERSION
from pipeline.model.weights import save_model

if __name__ == "__main__":
    torch.manual_seed(0)
    encoder = Encoder(Spec())
    pretrained = timm.create_model("convnext_tiny.fb_in22k", pretrained=True, num_classes=0)
    encoder.photo.backbone.load_state_dict(pretrained.state_dict())
    save_model(encoder, STARTER_VERSION, Path(sys.argv[1]))
