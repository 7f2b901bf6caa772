"""Run as a script: a stand-in for TF Serving that never imports perfeat_tf.

It loads a model through the session loader, as Serving does, replays the warm-up requests, and
answers REST and gRPC on loopback. It writes its two ports to a file descriptor, and stops when its
input closes. The model has three names: `perfeat` is served without batching, `batched` with it,
and `paired` holds each request until a second caller's can join it.
"""

import json
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

sys.modules["perfeat_tf"] = sys.modules["keras"] = None

import grpc  # noqa: E402
import tensorflow as tf  # noqa: E402
from serving_rules import Batcher, Refused, inputs_from_json, json_from_outputs  # noqa: E402
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2  # noqa: E402
from tensorflow_serving.apis import prediction_service_pb2_grpc as service  # noqa: E402

folder, batching_config, ports_descriptor = sys.argv[1:]
session = tf.compat.v1.Session(graph=tf.Graph())
with session.graph.as_default():
    signatures = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def
reported = set()  # The signatures whose oneDNN convolutions have been logged.


def dtypes_of(name):
    return {key: tf.as_dtype(x.dtype).as_numpy_dtype for key, x in signatures[name].inputs.items()}


def run(name, inputs):
    signature = signatures[name]
    if {key: x.dtype for key, x in inputs.items()} != dtypes_of(name):
        raise Refused("the inputs do not match the signature")
    fetches = {key: tensor.name for key, tensor in signature.outputs.items()}
    feeds = {signature.inputs[key].name: x for key, x in inputs.items()}
    options = tf.compat.v1.RunOptions(output_partition_graphs=name not in reported)
    metadata = tf.compat.v1.RunMetadata()
    try:
        outputs = session.run(fetches, feeds, options, metadata)
    except (tf.errors.OpError, ValueError) as error:
        raise Refused(getattr(error, "message", str(error))[-2000:]) from error
    reported.add(name)
    for node in (node for graph in metadata.partition_graphs for node in graph.node):
        if "Conv" in node.op and "is_filter_const" in node.attr:
            print(f"constant kernel: {node.attr['is_filter_const'].b}", flush=True)
    return outputs


MODELS = {
    "perfeat": run,
    "batched": Batcher(run, batching_config, callers=1),
    "paired": Batcher(run, batching_config, callers=2),
}


def predict(request, model):
    inputs = {key: tf.make_ndarray(x) for key, x in request.inputs.items()}
    outputs = MODELS[model](request.model_spec.signature_name or "serving_default", inputs)
    protos = {key: tf.make_tensor_proto(x) for key, x in outputs.items()}
    return predict_pb2.PredictResponse(outputs=protos)


class Grpc(service.PredictionServiceServicer):
    def Predict(self, request, context):
        try:
            return predict(request, request.model_spec.name)
        except Refused as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))


class Rest(BaseHTTPRequestHandler):
    def do_POST(self):
        model = MODELS[re.fullmatch(r"/v1/models/(\w+):predict", self.path)[1]]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = body.get("signature_name", "serving_default")
        try:
            outputs = model(name, inputs_from_json(body, dtypes_of(name)))
            status, reply = 200, json_from_outputs(body, outputs)
        except Refused as error:
            status, reply = 400, {"error": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


records = tf.data.TFRecordDataset(f"{folder}/assets.extra/tf_serving_warmup_requests")
warm_ups = [prediction_log_pb2.PredictionLog.FromString(x.numpy()).predict_log for x in records]
for warm_up in warm_ups:
    predict(warm_up.request, "batched")
warmed = {warm_up.request.model_spec.signature_name for warm_up in warm_ups}
assert warmed == set(signatures) - {"__saved_model_init_op"}

rest = ThreadingHTTPServer(("127.0.0.1", 0), Rest)
threading.Thread(target=rest.serve_forever, daemon=True).start()
server = grpc.server(ThreadPoolExecutor(2), options=[("grpc.max_receive_message_length", -1)])
service.add_PredictionServiceServicer_to_server(Grpc(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
os.write(int(ports_descriptor), f"{rest.server_port} {port}\n".encode())
sys.stdin.read()
server.stop(0)
