PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
HARNESSES := tests/harnesses
# The folder of real sessions that `make bench` replays; docs/benchmarks.md describes it.
DATA ?= ../shared/data
# Where it can be made, a network namespace with nothing in it but loopback.
OFFLINE := $(shell unshare -rn ip link set lo up 2>/dev/null && \
	echo "unshare -rn sh -c 'ip link set lo up && exec \"\$$@\"' sh")

.PHONY: run test lint bench stress docs lock harnesses

run: .venv/installed
	@export PATH="$(BIN):$$PATH"; \
	if command -v claude >/dev/null; then focusa wrap claude; else focusa demo; fi

test: lint harnesses
	$(OFFLINE) "$(BIN)/pytest" -q -n 3

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-logo

bench: .venv/installed harnesses
	$(OFFLINE) "$(BIN)/python" -m tests.bench "$(DATA)" $(ONLY)

# Needs Linux with user namespaces; docs/failures.md describes each scenario.
stress: .venv/installed
	$(OFFLINE) "$(BIN)/python" -m tests.stress $(ONLY)

docs: .venv/installed
	"$(BIN)/python" -m tests.reference

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev -o requirements.lock

harnesses:
	@if command -v npm >/dev/null; then $(MAKE) -s $(HARNESSES)/node_modules/installed; \
	else echo "Node is missing, so the tests with real harnesses will be skipped."; fi

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --no-deps -r requirements.lock
	"$(BIN)/pip" install --quiet --no-deps --no-build-isolation --editable .
	touch $@

$(HARNESSES)/node_modules/installed: $(HARNESSES)/package-lock.json
	cd $(HARNESSES) && npm ci --no-audit --no-fund --ignore-scripts
	cd $(HARNESSES) && node node_modules/@anthropic-ai/claude-code/install.cjs
	touch $@
