import numpy as np
import onnx
import onnxruntime
import pytest

from textattack_pad.runtime.graph import Graph


def int8_product(x, weight, **options):
    graph = Graph(int8=True)
    (product,) = graph.products(graph.input("x", ["rows", "features"], onnx.TensorProto.FLOAT), [weight], **options)
    session = onnxruntime.InferenceSession(graph.finish({"y": (product, ["rows", "outputs"])}).SerializeToString())
    return session.run(None, {"x": x.astype(np.float32)})[0]


def test_int8_products_survive_outlying_features_and_tokens():
    chance = np.random.default_rng(0)
    x, weight, sizes = chance.normal(size=(16, 64)), chance.uniform(-1, 1, (32, 64)) / 8, np.ones(64)
    wide, tall = x.copy(), x.clip(-0.17)
    wide[:, 3], sizes[3], weight[:, 3] = 64 * wide[:, 3], 64, weight[:, 3] / 64
    tall[0] = 100 * np.abs(tall[0])
    np.testing.assert_allclose(int8_product(wide, weight, sizes=sizes), wide @ weight.T, atol=0.04)
    np.testing.assert_allclose(int8_product(tall, weight, after_gelu=True)[1:], tall[1:] @ weight.T, atol=0.04)


@pytest.mark.parametrize("rows", [1, 8, 600])
def test_int8_sums_never_saturate(rows):
    """Every input is at the top level, and the weights are as large as their neighbours allow."""
    alone, x = np.tile([1.0, 0, 0, 1], 96), np.ones((rows, 384))
    weight = np.stack([alone, -alone, np.roll(alone, 1), np.tile([1.0, 0], 192), np.ones(384)])
    np.testing.assert_allclose(int8_product(x, weight), x @ weight.T, rtol=0.01)
