"""One record for each set of published weights."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from filelock import FileLock

from keras_action.errors import WeightsError
from keras_action.files import atomic, cache_dir, remove_drafts
from keras_action.weights.checkpoints import read_checkpoint, require_torch
from keras_action.weights.download import RemoteFile


@dataclass(frozen=True)
class ImageWeights:
    """ImageNet weights in a Hugging Face repository."""

    repo: str
    licence: str

    def fetch(self) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.repo, "model.safetensors"))
        except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise WeightsError(
                f"{self.repo}: the download from Hugging Face failed ({cause}); check the network, or give the "
                "path of that repository's model.safetensors as the weights"
            ) from error


@dataclass(frozen=True)
class VideoWeights:
    """A PyTorch checkpoint at a fixed address, with its class names."""

    name: str
    num_segments: int
    checkpoint: RemoteFile
    labels: RemoteFile
    clip_seconds: float
    licence: str

    def fetch(self) -> tuple[Path, list[str]]:
        """The cached checkpoint, as safetensors so that it needs PyTorch only once, and the class names."""
        folder = cache_dir() / "weights" / f"{self.name}-{self.checkpoint.sha256[:8]}"
        checkpoint, labels = folder / "model.safetensors", folder / "labels.txt"

        def cached() -> bool:
            return checkpoint.is_file() and labels.is_file()

        if not cached():
            require_torch(f"the {self.name} weights")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not cached():  # another process may have fetched it while this one waited
                    remove_drafts(folder)
                    with atomic(folder) as draft:
                        draft.mkdir()
                        self.labels.fetch(draft.parent).rename(draft / labels.name)
                        arrays = read_checkpoint(self.checkpoint.fetch(draft.parent))
                        safetensors.numpy.save_file(arrays, draft / checkpoint.name)
        return checkpoint, labels.read_text("utf-8").splitlines()


RESNET = {depth: ImageWeights(f"timm/resnet{depth}.tv_in1k", "BSD-3-Clause") for depth in (18, 50, 101)}
VGG16 = ImageWeights("timm/vgg16.tv_in1k", "BSD-3-Clause")
RES2NET50 = ImageWeights("timm/res2net50_26w_4s.in1k", "CC BY-NC-SA 4.0")

_MMACTION2_DATA = (
    "https://raw.githubusercontent.com/open-mmlab/mmaction2/4d6c93474730cad2f25e51109adcf96824efc7a3/tools/data"
)
_KINETICS_LABELS = RemoteFile(
    f"{_MMACTION2_DATA}/kinetics/label_map_k400.txt", "e9f2806fe9109b851a80a74841244f6f8c9d10917fa0229cd82bab67f2f8e28f"
)
_SOMETHING_LABELS = RemoteFile(
    f"{_MMACTION2_DATA}/sthv2/label_map.txt", "c9c5a86ece619e1ab2e7ca0614c85377a534873e17108b13243e5d22089a0a85"
)


def _mmaction2_tsm(setup: str, date: str, sha256: str) -> RemoteFile:
    name = f"tsm_imagenet-pretrained-r50_8xb16-{setup}"
    folder = f"https://download.openmmlab.com/mmaction/v1.0/recognition/tsm/{name}"
    return RemoteFile(f"{folder}/{name}_{date}-{sha256}.pth", sha256)


TSM_RESNET50 = [
    VideoWeights(name, segments, _mmaction2_tsm(*file), labels, seconds, "Apache-2.0")
    for name, segments, file, labels, seconds in [
        ("kinetics400", 8, ("1x1x8-50e_kinetics400-rgb", "20220831", "64d69186"), _KINETICS_LABELS, 10.0),
        ("kinetics400", 16, ("1x1x16-50e_kinetics400-rgb", "20220831", "042b1748"), _KINETICS_LABELS, 10.0),
        ("something_v2", 8, ("1x1x8-50e_sthv2-rgb", "20230317", "be0fc26e"), _SOMETHING_LABELS, 4.0),
    ]
]
