"""Runs one family of peers on the pickled job from standard input, and prints JSON."""

import json
import pickle
import sys
from importlib import import_module

import cv2

cv2.setNumThreads(1)
family = import_module(f"lab.bench.peers.{sys.argv[1]}")
json.dump(list(family.compare(pickle.load(sys.stdin.buffer))), sys.stdout)
