PYTHON ?= python3
PROFILE ?= published
EXECUTOR ?= local

# What users type reaches the commands as environment variables, so the shell never interprets it.
unexport BUDGETS SEEDS PARAMETERS ONLY
export DNC_ONLY := $(value ONLY)
export DNC_BUDGETS := $(value BUDGETS)
export DNC_SEEDS := $(value SEEDS)
export DNC_PARAMETERS := $(value PARAMETERS)
export PROFILE EXECUTOR

BIN := .venv/bin
READY := .venv/ready
BOOK := $(BIN)/python -m publishing.book --profile="$$PROFILE" --budgets="$$DNC_BUDGETS" --seeds="$$DNC_SEEDS" \
	--parameters="$$DNC_PARAMETERS" --only="$$DNC_ONLY"

.PHONY: reproduce book train test bench gpu lab ship help

reproduce: $(READY) ## Measure every figure afresh, and build the site; ONLY=fig03 for one
	@$(BOOK) --afresh

book: $(READY) ## Build the site from stored measurements
	@$(BOOK)

train: $(READY) ## Train the book's runs, or TASKS, BUDGETS and SEEDS
ifeq ($(PROFILE),shipped)
	@$(BIN)/python -m publishing.retrain --executor="$$EXECUTOR"
else
	@$(BIN)/python -m dnc_src train $(TASKS) --book --profile="$$PROFILE" --budget="$$DNC_BUDGETS" \
		--seed="$$DNC_SEEDS" --executor="$$EXECUTOR" --ignore-shipped
endif

test: export DNC_DEVICE := cpu
test: $(READY) ## Lint, check types and imports, and run the tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The peer's own requirements serve only its sparse models, and need a compiler.
bench gpu: $(READY) ## Measure speed on the CPU, or check and time CUDA
	@$(BIN)/pip install --quiet --no-deps dnc==1.1.0
	@$(BIN)/python -m benchmarks.$(if $(filter gpu,$@),gpu,cpu)
	@$(if $(filter bench,$@),$(BIN)/python -m benchmarks.waits && $(BIN)/python -m benchmarks.processors)

lab: $(READY) ## Open the notebooks in JupyterLab
	@$(BIN)/pip install --quiet --constraint requirements.txt "jupyterlab>=4.7,<5"
	$(BIN)/jupyter lab --allow-root --LabApp.default_url=/lab/tree/notebooks

ship: $(READY) ## Rebuild the book, and refresh data/ and the README
	@$(BIN)/python -m publishing.ship

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z ]+:.*## / {printf "%-11s%s\n", $$1, $$2}' Makefile

# checkout.pth lets notebooks import the packages of this checkout from any folder.
$(READY): requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 or later is needed: set PYTHON=...")'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt
	@$(BIN)/python -c 'import os, site; print(os.getcwd(), file=open(site.getsitepackages()[0] + "/checkout.pth", "w"))'
	@touch $@
