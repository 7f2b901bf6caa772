"""Repaint a JPEG or PNG through TF Serving's REST API, with the standard library alone."""

import argparse
import base64
import json
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def stylize(server: str, content: bytes, style: bytes) -> bytes:
    """Returns a PNG."""
    images = {"content_bytes": content, "style_bytes": style}
    instance = {name: {"b64": base64.b64encode(data).decode()} for name, data in images.items()}
    body = json.dumps({"signature_name": "stylize_encoded", "instances": [instance]}).encode()
    request = Request(
        f"{server}/v1/models/perfeat:predict", body, {"Content-Type": "application/json"}
    )
    with urlopen(request, timeout=120) as response:
        return base64.b64decode(json.load(response)["predictions"][0]["b64"])


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("content", "style", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--server", default="http://127.0.0.1:8501")
    arguments = parser.parse_args(argv)
    try:
        png = stylize(
            arguments.server, arguments.content.read_bytes(), arguments.style.read_bytes()
        )
    except HTTPError as error:
        raise SystemExit(error.read().decode()) from error
    arguments.out.write_bytes(png)


if __name__ == "__main__":
    main()
