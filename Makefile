PYTHON ?= python3
BIN := .venv/bin
DEMO := out/demo

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	scripts/system-packages base
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/libsadapt simulate --out $(DEMO)/train.npz
	$(BIN)/libsadapt simulate --out $(DEMO)/field.npz --seed 1 --drift ramp -n 6000
	$(BIN)/libsadapt train $(DEMO)/train.npz --out $(DEMO)/model --overwrite
	$(BIN)/libsadapt stream $(DEMO)/model $(DEMO)/field.npz --out $(DEMO)/stream --chunk 500

# One thread for each worker, since the workers already fill the cores.
test: install
	scripts/system-packages test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	find runtime android_app bench tests -name '*.[ch]' -o -name '*.cpp' | \
		xargs $(BIN)/clang-format --dry-run --Werror

DEVICE ?= local

bench: .venv/peers
	$(BIN)/python -m bench.speed --device $(DEVICE)

# ONNX Runtime training has ONNX Runtime's package name, so it goes in a folder of its own.
.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	-$(BIN)/pip install --quiet --no-deps --target .venv/onnxruntime-training \
		onnxruntime-training-cpu==1.19.2 onnx==1.16.2 cerberus
	touch $@
