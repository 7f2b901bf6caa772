"""Run as a script: a stand-in for TF Serving that never imports perfeat_tf.

It loads a model through the session loader, as Serving does, replays the warm-up requests, and
answers REST and gRPC on loopback. It prints its two ports, and stops when its input closes.
"""

import base64
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

sys.modules["perfeat_tf"] = sys.modules["keras"] = None

import grpc  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2  # noqa: E402
from tensorflow_serving.apis import prediction_service_pb2_grpc as service  # noqa: E402

folder = sys.argv[1]
session = tf.compat.v1.Session(graph=tf.Graph())
with session.graph.as_default():
    signatures = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def


def run(name, inputs):
    signature = signatures[name or "serving_default"]
    assert set(inputs) == set(signature.inputs)
    fetches = {key: tensor.name for key, tensor in signature.outputs.items()}
    return session.run(fetches, {signature.inputs[key].name: x for key, x in inputs.items()})


def predict(request):
    inputs = {key: tf.make_ndarray(x) for key, x in request.inputs.items()}
    outputs = run(request.model_spec.signature_name, inputs)
    return predict_pb2.PredictResponse(
        outputs={k: tf.make_tensor_proto(x) for k, x in outputs.items()}
    )


class Grpc(service.PredictionServiceServicer):
    def Predict(self, request, context):
        try:
            return predict(request)
        except tf.errors.OpError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, error.message[:2000])


class Rest(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/models/perfeat:predict"
        text = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(
            text, object_hook=lambda x: base64.b64decode(x["b64"]) if "b64" in x else x
        )
        rows = body["instances"]
        ((name, values),) = run(
            body["signature_name"], {k: [r[k] for r in rows] for k in rows[0]}
        ).items()
        assert name.endswith("_bytes")  # Serving encodes only such outputs as base64.
        self.send_response(200)
        self.end_headers()
        predictions = [{"b64": base64.b64encode(value).decode()} for value in values]
        self.wfile.write(json.dumps({"predictions": predictions}).encode())


records = tf.data.TFRecordDataset(f"{folder}/assets.extra/tf_serving_warmup_requests")
logs = [prediction_log_pb2.PredictionLog.FromString(record.numpy()) for record in records]
assert len([predict(log.predict_log.request) for log in logs]) == 4

rest = HTTPServer(("127.0.0.1", 0), Rest)
threading.Thread(target=rest.serve_forever, daemon=True).start()
server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.max_receive_message_length", -1)])
service.add_PredictionServiceServicer_to_server(Grpc(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(rest.server_port, port, flush=True)
sys.stdin.read()
server.stop(0)
