"""From a folder of videos to a fine-tuned TEA and a SavedModel, as a user types it."""

import json

import keras
import numpy as np
import safetensors.numpy

import keras_action as ka
from keras_action.weights import published
from reference import synthetic
from tests.support import assert_close, checkpoint, python, without


def test_folder_to_saved_model(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    safetensors.numpy.save_file(checkpoint("res2net50_imagenet"), "res2net.safetensors")
    monkeypatch.setattr(published.ImageWeights, "fetch", lambda _: tmp_path / "res2net.safetensors")

    videos = ka.data.VideoSet.from_folder(clips)
    train, val = videos.split(0.2, seed=0)
    model = ka.zoo.tea_resnet50(weights="imagenet", classes=videos.class_names, num_segments=4, image_size=32)
    model.compile(
        keras.optimizers.AdamW(1e-4), keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"]
    )
    history = model.fit(train.dataset(model, batch_size=8, training=True), validation_data=val.dataset(model), epochs=2)
    answer = ka.predict(model, clips / "up" / "000.mp4")
    model.save("model.keras")
    ka.export(model, "served", format="saved_model")

    assert np.isfinite(history.history["val_loss"]).all() and int(model.optimizer.iterations) == 4
    assert sorted(name for name, _ in answer) == videos.class_names
    assert json.loads((tmp_path / "served" / "clip_spec.json").read_text())["class_names"] == videos.class_names
    np.save("x.npy", x := synthetic.clip(3, 4, 32, 32))
    code = """import numpy, tensorflow as tf
print(tf.saved_model.load("served").signatures["serving_default"](clips=numpy.load("x.npy"))["logits"].numpy().tolist())
"""
    logits = json.loads(python(without("keras_action", "jax", "torch") + code, KERAS_BACKEND=None))
    assert_close(np.array(logits), model.predict_on_batch(x))
