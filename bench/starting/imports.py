"""Import what many scripts do."""

import argparse, dataclasses, json, pathlib, re, typing  # noqa: E401, F401, I001
