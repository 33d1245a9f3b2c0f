"""Table 1 in Keras, the paper's own stack. It needs TensorFlow, and none of ddcnn.

python benchmarks/keras_table1.py tests/stored/keras.json    stores the outputs that the tests use
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers


def build(n_channels=1, n_classes=5, frame=80, dense_fusion=False):
    frames = cnn = dnn = keras.Input((frame, n_channels))
    for size in (100, 50):
        cnn = layers.Conv1D(size, 10, activation="relu", name=f"cnn{size}")(cnn)
        cnn = layers.MaxPooling1D(2)(layers.GaussianDropout(0.3)(cnn))
        dnn = layers.Dense(size, activation="relu", name=f"dnn{size}")(dnn)
        dnn = layers.GaussianDropout(0.3)(dnn)
    softmaxes = [
        layers.Dense(n_classes, activation="softmax", name=name)(layers.Flatten()(branch))
        for name, branch in (("cnn", cnn), ("dnn", dnn))
    ]
    mean = layers.Average()(softmaxes)
    if dense_fusion:
        mean = layers.Dense(n_classes, activation="softmax", name="head")(mean)
    return keras.Model(frames, mean)


def pattern(shape, salt):
    """Irregular values that any version of any library can make again."""
    index = np.arange(np.prod(shape), dtype=float)
    return np.sin(index**2 * 0.37 + salt).reshape(shape).astype(np.float32)


def reference(n_channels, n_classes, frame, dense_fusion):
    model = build(n_channels, n_classes, frame, dense_fusion)
    names = ["cnn100", "cnn50", "cnn", "dnn100", "dnn50", "dnn", *["head"] * dense_fusion]
    for salt, name in enumerate(names):
        kernel, bias = model.get_layer(name).get_weights()
        scale = 2 / np.sqrt(kernel[..., 0].size)
        weights = [scale * pattern(kernel.shape, salt), 0.1 * pattern(bias.shape, salt)]
        model.get_layer(name).set_weights(weights)
    outputs = model.predict(pattern((4, frame, n_channels), 9), verbose=0)
    sizes = {"n_channels": n_channels, "n_classes": n_classes, "frame": frame}
    return {
        "network": sizes | {"fusion": "dense" if dense_fusion else "average"},
        "parameters": model.count_params(),
        "outputs": outputs.tolist(),
    }


if __name__ == "__main__":
    cases = [reference(1, 5, 80, False), reference(3, 4, 101, True)]
    Path(sys.argv[1]).write_text(json.dumps({"keras": keras.__version__, "cases": cases}, indent=1))
