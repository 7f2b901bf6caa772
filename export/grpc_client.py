"""Repaint a picture through TF Serving's gRPC API. It needs tensorflow-serving-api and Pillow."""

import argparse

import grpc
import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


def predict(server: str, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
    request = predict_pb2.PredictRequest(
        model_spec={"name": "perfeat", "signature_name": signature},
        inputs={name: tf.make_tensor_proto(value) for name, value in inputs.items()},
    )
    # A picture of more than a megapixel is past gRPC's default limit on replies.
    with grpc.insecure_channel(server, [("grpc.max_receive_message_length", -1)]) as channel:
        reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 120)
    return {name: tf.make_ndarray(value) for name, value in reply.outputs.items()}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("content", "style", "out"):
        parser.add_argument(name)
    parser.add_argument("--server", default="127.0.0.1:8500")
    arguments = parser.parse_args(argv)
    content, style = (
        np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))[None]
        for path in (arguments.content, arguments.style)
    )
    image = predict(arguments.server, "serving_default", content=content, style=style)["image"]
    Image.fromarray(image[0]).save(arguments.out)


if __name__ == "__main__":
    main()
