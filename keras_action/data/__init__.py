"""From video files to batches of clips. Nothing here loads Keras until a data set is asked for."""

from keras_action.data.checking import check
from keras_action.data.labelled import Video
from keras_action.data.overlap import require_apart
from keras_action.data.source import VideoInfo
from keras_action.data.video import frame_times, probe, read_frames
from keras_action.data.video_set import VideoSet

__all__ = ["Video", "VideoInfo", "VideoSet", "check", "frame_times", "probe", "read_frames", "require_apart"]
