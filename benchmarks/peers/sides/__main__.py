"""`python -m benchmarks.peers.sides MODULE.FUNCTION ARGUMENTS ANSWER`: JSON in, and JSON to a file."""

import json
import sys
from importlib import import_module
from pathlib import Path

name, arguments, answer = sys.argv[1:]
module, function = name.split(".")
work = getattr(import_module(f"{__package__}.{module}"), function)
Path(answer).write_text(json.dumps(work(**json.loads(arguments))))
