"""Runs another tool for the benchmarks: peer.py MODULE POINTS DIM OUT [NUMBER...].

POINTS holds little-endian float64 values, column by column. OUT gets the CPU
nanoseconds of the call alone, then whatever the tool answers, all as int64.
"""
import importlib
import sys
import time

import numpy as np


def dbscan(tool, points, eps, min_points):  # github.com/wangyiqiu/dbscan-python
    labels, core = tool.DBSCAN(points, eps=eps, min_samples=int(min_points))
    return lambda: np.where(core, labels, -1)


def sklearn(tool, points, eps, min_points):
    fit = tool.DBSCAN(eps=eps, min_samples=int(min_points)).fit(points)
    return lambda: np.where(np.isin(np.arange(len(points)), fit.core_sample_indices_), fit.labels_, -1)


def minisom(tool, points, side, draws):
    tool.MiniSom(int(side), int(side), points.shape[1], random_seed=1).train_random(points, int(draws))
    return lambda: []


module, path, dim, out, *numbers = sys.argv[1:]
tool = importlib.import_module({"sklearn": "sklearn.cluster"}.get(module, module))
points = np.ascontiguousarray(np.fromfile(path, "<f8").reshape(int(dim), -1).T)

time.sleep(0.3)  # lets the idle threads of the imported libraries stop spinning
start = time.process_time_ns()
answer = globals()[module](tool, points, *map(float, numbers))
spent = time.process_time_ns() - start
np.concatenate([[spent], answer()]).astype("<i8").tofile(out)
