UV := .tools/uv/bin/uv
BIN := .venv/bin
PACKAGES := .venv/lib/python*/site-packages
COMPILE := $(UV) pip compile --quiet pyproject.toml --universal --generate-hashes --no-header --no-annotate --python-version 3.12
# QUICK=1 leaves out the slow repeats of a test, and runs on PostgreSQL only what tests/conftest.py marks on_both.
REPEATS := $(if $(QUICK),and not repeat)
PLAIN := not browser and not readers and not coding_tools and not wheel $(REPEATS)
# Or each of pytest's workers would compile the tests and the libraries again, for each suite.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install lint test test-services test-browser test-coding-tools test-wheel test-all bench pin

run: .venv/installed
	@exec $(BIN)/crewroom up $(ARGS)

install: .venv/installed

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/installed-dev
	$(BIN)/pytest -n auto -m "$(PLAIN) and not services" $(ARGS)

test-services: .venv/installed-dev
	tests/support/with-services $(BIN)/pytest -n auto -m "$(PLAIN) $(if $(QUICK),and (services or on_both))" $(ARGS)

test-browser: .venv/installed-dev
	$(BIN)/pytest -n auto -m "(browser or readers) $(REPEATS)" $(ARGS)

test-coding-tools: .venv/installed-dev
	tests/support/with-coding-tools $(BIN)/pytest -n auto -m "coding_tools $(REPEATS)" $(ARGS)

test-wheel: .venv/installed-dev
	$(BIN)/pytest tests/wheel -m "wheel $(REPEATS)" $(ARGS)

test-all: test test-wheel test-services test-browser test-coding-tools

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.embedded
	$(BIN)/python -m benchmarks.queue
	tests/support/with-services $(BIN)/python -m benchmarks.queue
	$(BIN)/python -m benchmarks.code_work
	$(BIN)/python -m benchmarks.model_api
	$(BIN)/python -m benchmarks.batch
	$(BIN)/python -m benchmarks.teams
	$(BIN)/python -m benchmarks.operations
	tests/support/with-services $(BIN)/python -m benchmarks.backups
	@echo "== SQLite"
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.tracker
	@echo "== PostgreSQL and Redis"
	FSYNC=on tests/support/with-services $(BIN)/python -m benchmarks.importing
	FSYNC=on tests/support/with-services $(BIN)/python -m benchmarks.tracker
	$(BIN)/python -m benchmarks.production

pin: $(UV)
	$(COMPILE) --group dev -o requirements-dev.txt
	$(COMPILE) --constraint requirements-dev.txt -o requirements.txt

# Made from the root folder, where .python-version can't point pyenv at a Python that it lacks.
$(UV):
	cd / && python3 -m venv "$(CURDIR)/.tools/uv"
	.tools/uv/bin/pip install --quiet uv==0.14.0

.venv/installed: requirements.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing .venv
	$(UV) pip install --quiet --python .venv --no-deps --require-hashes -r requirements.txt
	@# Crewroom is in English, and Python compiles what it uses when it first does: that saves a third of the size.
	@find .venv/lib -type d -name LC_MESSAGES -not -path '*/en/*' -prune -exec rm -r {} +
	@# Nor does it run the test suites that daphne's libraries ship, or autobahn's schema compiler.
	@find $(PACKAGES)/twisted $(PACKAGES)/autobahn $(PACKAGES)/zope -type d \
		\( -name test -o -name tests -o -path '*/_flatc/bin' \) -prune -exec rm -r {} +
	@# Of allauth's 120 or so providers it uses one.
	@find $(PACKAGES)/allauth/socialaccount/providers -mindepth 1 -maxdepth 1 -type d \
		-not -name base -not -name oauth2 -not -name openid_connect -exec rm -r {} +
	@# It has no Django admin, maps or browsable API, and reads no AVIF image.
	@rm -rf $(PACKAGES)/django/contrib/admin/static $(PACKAGES)/django/contrib/gis $(PACKAGES)/rest_framework/static \
		$(PACKAGES)/PIL/_avif.* $(PACKAGES)/pillow.libs/libavif*
	@find $(PACKAGES) -type d -empty -delete
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(UV) pip install --quiet --python .venv --compile-bytecode --no-deps --require-hashes -r requirements-dev.txt
	@touch $@
