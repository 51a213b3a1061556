# make fuzz [FUZZ_FLAGS=-max_total_time=600] runs libFuzzer on each reader and parser in turn, and
# make fuzz-osu on one. It needs Clang. A find is left in $(BUILD)/fuzz; keep it as a test.

FUZZ_FLAGS ?= -max_total_time=600
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(filter-out src/analyze/main.c,$(ANALYZE_SOURCES)))

$(BUILD)/obj/fuzz/%.o: %.c $(BUILD)/generated/embedded.inc
	@mkdir -p $(@D)
	clang $(LANGUAGE) -MMD -MP -O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link -I$(BUILD)/generated \
		$(JANSSON_CFLAGS) -c $< -o $@

.PRECIOUS: $(BUILD)/obj/fuzz/%.o $(BUILD)/fuzz/%
$(BUILD)/fuzz/%: $(BUILD)/obj/fuzz/tests/fuzz/%.o $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	clang $(SANITIZERS) -fsanitize=fuzzer $^ $(JANSSON_LIBS) -lm -o $@

# $(call fuzz_run,NAME,PROGRAM,SEEDS[,LONGEST-INPUT])
define fuzz_run
.PHONY: fuzz fuzz-$(1)
fuzz: fuzz-$(1)
fuzz-$(1): $(BUILD)/fuzz/$(2)
	@mkdir -p $(BUILD)/fuzz/corpus-$(1) && cp --backup=numbered $(3) $(BUILD)/fuzz/corpus-$(1)
	@$$< -timeout=5 -max_len=$(or $(4),4096) -close_fd_mask=3 \
		-artifact_prefix=$(BUILD)/fuzz/$(1)- $(FUZZ_FLAGS) \
		$(BUILD)/fuzz/corpus-$(1) >$(BUILD)/fuzz/$(1).log 2>&1 || \
		{ tail -n 40 $(BUILD)/fuzz/$(1).log; false; }
	@echo "$(1): $$$$(tail -n 1 $(BUILD)/fuzz/$(1).log)"
endef

$(foreach tool,osu imb nccl netpipe perftest iperf3,$(eval $(call fuzz_run,$(tool),results,$(wildcard \
	tests/fixtures/$(tool).txt tests/fixtures/logs/$(tool)*))))
$(eval $(call fuzz_run,jsonl,results,tests/fixtures/*.jsonl))
$(eval $(call fuzz_run,ended,results,tests/fixtures/ended/*.rank-*,16384))
$(foreach kind,suite scan congestion profile,$(eval \
	$(call fuzz_run,$(kind),results,tests/fixtures/released/$(kind)*.jsonl,16384)))
$(eval $(call fuzz_run,sizes,units,tests/fuzz/sizes.txt))
$(eval $(call fuzz_run,limits,units,tests/fuzz/limits.txt))

TRACE_SEEDS := $(BUILD)/fuzz/ring.seed $(BUILD)/fuzz/ended.seed
$(TRACE_SEEDS): $(BUILD)/fuzz/%.seed: $(wildcard tests/fixtures/*.trace/* tests/fixtures/ended/*.trace/*)
	@mkdir -p $(@D) && cat $(filter tests/fixtures/$*%,$^) >$@
fuzz-trace: $(TRACE_SEEDS)
$(eval $(call fuzz_run,trace,trace,$(TRACE_SEEDS)))
