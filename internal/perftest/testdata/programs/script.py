"""Keeps the interpreter and some of its C modules busy."""
import json
import re


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


rows = [{"id": i, "name": f"row {i}"} for i in range(20000)]
for _ in range(6):
    text = json.dumps(sorted(rows, key=lambda r: r["name"]))
    print(len(re.findall(r"\d+", text)), len(json.loads(text)), fib(24))
