# Tests. Those in tests/unit are Criterion programs, always built with the sanitizers and with no
# MPI. Those in tests/cli, tests/mpi and tests/machines are bats files that drive the built
# products.

# A product's build.mk adds the sources that unit tests may call to UNIT_SUBJECTS, and the programs
# that its launched tests need to TEST_PROGRAMS.
UNIT_SOURCES := $(sort $(wildcard tests/unit/*/*.c) $(UNIT_SUBJECTS) \
	$(call sources,base cli plan records diagnosis system ports))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/obj/unit/%.o)

$(BUILD)/obj/unit/%.o: %.c $(FLAGS_FILE)
	@mkdir -p $(@D)
	$(PLAIN_COMPILE) $(COMPILE) -O1 -g1 $(SANITIZERS) -Wall -I$(BUILD)/generated $(JANSSON_CFLAGS) -c $< -o $@

$(BUILD)/tests/unit: $(UNIT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LINK) $(SANITIZERS) $^ -lcriterion $(JANSSON_LIBS) -lm -o $@

# Shims are preloaded into a job to plant a fault.
SHIMS := $(patsubst tests/mpi/shims/%.c,$(BUILD)/tests/%.so,$(wildcard tests/mpi/shims/*.c))
$(BUILD)/tests/%.so: tests/mpi/shims/%.c $(FLAGS_FILE)
	@mkdir -p $(@D)
	$(MPICC) $(LANGUAGE) $(CFLAGS) -Wall -fPIC -shared $< -ldl -o $@

MPIRUN ?= mpirun
BATS = NETBENCH_OUT='$(abspath $(OUT))' NETBENCH_BUILD='$(abspath $(BUILD))' MPIRUN='$(MPIRUN)' \
	MPICC='$(MPICC)' bats --print-output-on-failure $(BATS_FLAGS)

.PHONY: test test-programs test-unit test-cli test-browser test-mpi test-hangs test-machines lint
test-programs: all $(SHIMS) $(TEST_PROGRAMS) $(if $(WITHOUT_SIMGRID),,simulated-build)

.PHONY: simulated-build
simulated-build:
	$(MAKE) --no-print-directory MPICC=smpicc BUILD=$(BUILD)/smpi SANITIZE= STRICT= CFLAGS=-O1 \
		all $(BUILD)/smpi/netbench-faulty

test-unit: $(BUILD)/tests/unit
	$(BUILD)/tests/unit

test-cli: all
	$(BATS) $(or $(CLI_ONLY),tests/cli)

# The report in Chromium. `scripts/bootstrap tools` installs what it needs.
SYSTEM_PYTHON ?= /usr/bin/python3
test-browser: all
	NETBENCH_OUT='$(abspath $(OUT))' timeout -k 5 300 $(SYSTEM_PYTHON) -B tests/browser/report_test.py

test-mpi: test-programs
	$(BATS) $(or $(ONLY),tests/mpi)

# Other libraries, compilers and clusters. `scripts/bootstrap machines` installs what they need.
test-machines: all
	$(BATS) $(or $(ONLY),tests/machines)

# These launch no real job, so make may run them side by side.
UNLAUNCHED := $(wildcard tests/cli/*.bats) $(patsubst %,tests/mpi/%.bats,congestion fit scan simulated)
.PHONY: $(UNLAUNCHED:%=run-%)
$(UNLAUNCHED:%=run-%): run-%: test-programs
	$(BATS) $*

# These spend a minute waiting for time limits.
HANGS := $(patsubst %,tests/mpi/%.bats,abuse endings faults scan_faults tune)
test-hangs: test-programs
	$(BATS) $(HANGS)

# Launched jobs come last, since they need the cores to themselves.
test: test-unit $(UNLAUNCHED:%=run-%)
	$(BATS) $(filter-out $(UNLAUNCHED) $(HANGS),$(wildcard tests/mpi/*.bats))

lint: all
	MPICC='$(MPICC)' BUILD='$(BUILD)' scripts/lint
