"""How large a frame and a read may be."""

from pathlib import Path

from keras_action.errors import VideoError

Size = tuple[int, int]
MAX_PIXELS = 150_000_000  # a 17K cinema frame has 141 million
MAX_BYTES = 16 << 30


def require_frame_size(path: Path | str, size: Size) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise VideoError(
            f"{path}: a frame of {size[1]}x{size[0]} is over the limit of {MAX_PIXELS // 10**6} megapixels; "
            "use smaller frames"
        )


def require_clip_size(path: Path | str, count: int, size: Size) -> None:
    if (needed := count * size[0] * size[1] * 3) > MAX_BYTES:
        raise VideoError(
            f"{path}: {count} frames of {size[1]}x{size[0]} need {needed / 2**30:.1f} GiB, and one read may take "
            f"{MAX_BYTES >> 30}; read fewer frames, or give a short_side"
        )
    require_frame_size(path, size)
