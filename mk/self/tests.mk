# Tests and linters. Included by the top-level Makefile.

# Debian's Python, which set-up gives pytest, may not be first on the path. The shell decides, since
# Make would do so before set-up has run.
python = $(or $(PYTHON),$$(python3 -c 'import xdist' 2>/dev/null && echo python3 || echo /usr/bin/python3))
pytest = KILN_TEST_BUILD=$(BUILD) PYTHONDONTWRITEBYTECODE=1 $(python) -m pytest -p no:cacheprovider -ra --tb=short

test_includes := $(defines) $(all_includes)

in_parallel = -q -n $$(nproc) --dist loadfile

.PHONY: test test-all test-gpu fuzz lint loader-sources source-includes
test:
	@mk/self/setup.sh test
	+@$(MAKE) --no-print-directory all
	$(pytest) $(in_parallel) tests/quick $(TESTS)

# TIERS=full leaves out the tests that `make test` runs.
TIERS ?= quick full
test-all:
	@mk/self/setup.sh test-all
	+@$(MAKE) --no-print-directory all
	$(pytest) $(in_parallel) $(TIERS:%=tests/%) $(TESTS)

test-gpu: all
	$(pytest) -v -s tests/gpu $(TESTS)

# FUZZ selects some of the fuzzers by name.
FUZZ_SECONDS ?= 600
fuzz:
	@mk/self/setup.sh test-all
	+@$(MAKE) --no-print-directory all
	KILN_TEST_BUILD=$(BUILD) PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests:tests/lib $(python) -m fuzz.fuzzing $(FUZZ_SECONDS) $(FUZZ)

lint:
	@mk/self/setup.sh lint
	+@$(MAKE) --no-print-directory all
	BUILD=$(BUILD) tests/lint/lint.sh

# For the tests and linters that compile kiln's sources in their own way.
loader-sources:
	@echo $(runtime_sources)
source-includes:
	@echo $(test_includes)

# Unit tests run on a build of their own, with AddressSanitizer and UBSan.
unit_sources := $(filter-out tools/main/% tools/cmd/% tools/step/%,$(tool_sources)) $(runtime_sources)
unit_objects := $(unit_sources:%.c=$(BUILD)/unit/%.o)
sanitize := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
.SECONDARY: $(unit_objects)

$(BUILD)/unit/%.o: %.c $(configuration)
	$(call quiet,CC) $(compile) $(all_includes) $(sanitize) -MMD -MP -c $< -o $@
$(BUILD)/unit/test_%: tests/unit/test_%.c tests/unit/unit.h $(unit_objects)
	$(call quiet,LD) $(CC) -std=c11 -g $(CPPFLAGS) $(WARNINGS) -Wno-conversion $(test_includes) $(sanitize) \
	    $< $(unit_objects) $(command_libs) -lcmocka $(libs) -o $@

# So do the fuzzers, which need clang. They call the command's main as a function.
fuzz_objects := $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(tool_sources) $(runtime_sources) tests/fuzz/fuzz.c)
fuzz_harnesses := $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(wildcard tests/fuzz/fuzz_*.c))
fuzz_compiler = clang-19 -g $(sanitize) -fprofile-instr-generate -fcoverage-mapping
.SECONDARY: $(fuzz_objects) $(fuzz_harnesses)

$(BUILD)/fuzz/obj/%.o: %.c $(configuration)
	$(call quiet,CC) $(fuzz_compiler) -std=c11 $(CPPFLAGS) $(test_includes) -Dmain=kiln_main \
	    $(if $(filter %/xxhash.c,$<),-O2 -fno-sanitize=undefined,-fsanitize=fuzzer-no-link) -MMD -MP -c $< -o $@
$(BUILD)/fuzz/fuzz_%: $(BUILD)/fuzz/obj/tests/fuzz/fuzz_%.o $(fuzz_objects)
	$(call quiet,LD) $(fuzz_compiler) -fsanitize=fuzzer $^ $(command_libs) $(libs) -o $@

-include $(patsubst %.o,%.d,$(unit_objects) $(fuzz_objects) $(fuzz_harnesses))
