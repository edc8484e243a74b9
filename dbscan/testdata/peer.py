"""Runs another DBSCAN for the benchmarks: peer.py MODULE POINTS DIM EPS MINPOINTS OUT.

POINTS holds little-endian float64 values, column by column. OUT gets the CPU
nanoseconds of the call alone, then each point's label if it is core, or -1, all as int64.
"""
import sys
import time

import numpy as np

module, path, dim, eps, min_points, out = sys.argv[1:]
points = np.ascontiguousarray(np.fromfile(path, "<f8").reshape(int(dim), -1).T)

if module == "dbscan":  # github.com/wangyiqiu/dbscan-python
    from dbscan import DBSCAN as run
else:
    from sklearn.cluster import DBSCAN

    def run(points, eps, min_samples):
        fit = DBSCAN(eps=eps, min_samples=min_samples).fit(points)
        return fit.labels_, np.isin(np.arange(len(points)), fit.core_sample_indices_)

time.sleep(0.3)  # lets the idle threads of the imported libraries stop spinning
start = time.process_time_ns()
labels, core = run(points, eps=float(eps), min_samples=int(min_points))
spent = time.process_time_ns() - start
np.concatenate([[spent], np.where(core, labels, -1).astype("<i8")]).astype("<i8").tofile(out)
