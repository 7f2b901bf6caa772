"""Export a model: `python export/export_model.py --out DIR`. It is the same as `perfeat export`."""

import sys

from perfeat_tf.cli.main import main

if __name__ == "__main__":
    main(["export", *sys.argv[1:]])
