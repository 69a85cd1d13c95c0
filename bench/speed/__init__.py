"""Speed and memory beside the fastest peers: `python -m bench.speed`."""
