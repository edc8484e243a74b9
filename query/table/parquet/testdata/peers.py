"""Writes tables with pyarrow, polars and DuckDB, or checks what was made of them.

    peers.py write FOLDER    writes NAME.in
    peers.py check FOLDER    compares NAME.parquet and NAME.arrow with each NAME.in
"""
import decimal
import pathlib
import random
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

LONG = "a text that is too long for its view"
FILTERED = {
    "text": (pa.string(), ["", "a", "é", LONG]),
    "view": (pa.string_view(), ["", "a", "é", LONG]),
    "real": (pa.float64(), [-2.5, 0.0, 1e300]),
    "fixed": (pa.decimal128(5, 1), [decimal.Decimal(n) for n in (-5, 0, 7)]),
}
for bits in 8, 16, 32, 64:
    FILTERED[f"i{bits}"] = pa.type_for_alias(f"int{bits}"), [-(2 ** (bits - 1)), -1, 1, 2 ** (bits - 1) - 1]
    FILTERED[f"u{bits}"] = pa.type_for_alias(f"uint{bits}"), [0, 1, 2 ** (bits - 1), 2**bits - 1]
CARRIED = {
    "duration": (pa.duration("us"), [-5, 0, 10**12]),
    "list": (pa.large_list(pa.string_view()), [[], ["a", None, LONG]]),
    "pair": (pa.list_(pa.int64(), 2), [[1, 2], [None, 2**62 + 1]]),
    "struct": (pa.struct({"d": pa.duration("ms"), "x": pa.float64()}), [{"d": 3, "x": 0.1}, {}]),
    "bytes": (pa.binary_view(), [b"\xff", LONG.encode()]),
}


def write(folder):
    """Each batch has only some of the values, so that readers skip row groups."""
    random.seed(1)
    columns = FILTERED | CARRIED
    some = lambda pool: random.choices(random.sample(pool + [None], 2), k=5)
    batches = [pa.record_batch({name: pa.array(some(pool), t) for name, (t, pool) in columns.items()}) for _ in range(12)]
    table = pa.Table.from_batches(batches)
    for name, t in ("pyarrow", table), ("duckdb", duckdb.from_arrow(table.select(FILTERED)).to_arrow_table()):
        with pa.ipc.new_file(folder / f"{name}.in", t.schema) as f:
            f.write(t)
    frame = pl.from_arrow(table).with_columns(category=pl.col("view").cast(pl.Categorical))
    for compression in "uncompressed", "zstd", "lz4":
        frame.write_ipc(folder / f"polars-{compression}.in", compression=compression)


def check(source):
    want = pa.ipc.open_file(source).read_all().to_pydict()
    parquet, arrow = source.with_suffix(".parquet"), source.with_suffix(".arrow")
    for reader, got in {
        "pyarrow, Parquet": pq.read_table(parquet).to_pydict(),
        "pyarrow, Arrow": pa.ipc.open_file(arrow).read_all().to_pydict(),
        "polars, Parquet": pl.read_parquet(parquet).to_dict(as_series=False),
        "polars, Arrow": pl.read_ipc(arrow).to_dict(as_series=False),
    }.items():
        for name in want:
            assert got[name] == want[name], (source.name, reader, name)
    schema = pq.read_schema(parquet)
    for name in want.keys() & (FILTERED.keys() | {"state", "task"}):
        for value in set(want[name]) - {None}:
            for sign, holds in ("=", lambda a, b: a == b), ("<", lambda a, b: a < b), (">", lambda a, b: a > b):
                rows = sum(v is not None and holds(v, value) for v in want[name])
                got = [
                    pq.read_table(parquet, columns=[name], filters=holds(pc.field(name), pa.scalar(value, schema.field(name).type))).num_rows,
                    pl.scan_parquet(parquet).select(name).filter(holds(pl.col(name), value)).collect().height,
                    duckdb.execute(f"select count(*) from read_parquet(?) where {name} {sign} ?", [str(parquet), value]).fetchone()[0],
                ]
                assert got == [rows] * 3, (source.name, name, sign, value, rows, got)


if sys.argv[1] == "write":
    write(pathlib.Path(sys.argv[2]))
else:
    for source in pathlib.Path(sys.argv[2]).glob("*.in"):
        check(source)
