"""Score models, or any tool's folders of outputs. It prints one line of JSON for each."""

import argparse
import json

from perfeat_tf.cli import options
from perfeat_tf.inference.stylizer import Stylizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("outputs", nargs="*", metavar="OUTPUTS", help="folders of <content>__<style> images")
    add("--content", required=True, metavar="DIR", help="the photos")
    add("--style", required=True, metavar="DIR", help="the paintings")
    add("--model", action="append", default=[], metavar="M", help="fast, if nothing else is given")
    add("--size", type=options.positive, default=512, help="pixels a side (512)")


def run(arguments: argparse.Namespace) -> None:
    from perfeat_tf.analysis.evaluation import Evaluation

    def report(name: str, scores: dict[str, float]) -> None:
        print(json.dumps({"name": name} | {k: round(x, 3) for k, x in scores.items()}), flush=True)

    evaluation = Evaluation(arguments.content, arguments.style, arguments.size)
    for folder in arguments.outputs:
        report(folder, evaluation.of_folder(folder, progress=True))
    for model in arguments.model or ([] if arguments.outputs else ["fast"]):
        report(model, evaluation.of_model(Stylizer.from_preset(model), progress=True))
