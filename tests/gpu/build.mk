# Stand-ins for the GPU libraries, under the names by which netbench opens those. Nothing installs
# them.

STAND_IN := $(BUILD)/tests/gpu
STAND_INS := $(addprefix $(STAND_IN)/,libcuda.so.1 libamdhip64.so.6 libnccl.so.2 librccl.so.1 clock.so)
STAND_IN_FLAGS = $(LANGUAGE) $(CFLAGS) -Wall -fPIC -shared -Wl,-soname,$(@F)
TEST_PROGRAMS += $(STAND_INS)

$(STAND_IN)/libgpu.so: tests/gpu/gpu.c tests/gpu/gpu.h $(FLAGS_FILE)
	@mkdir -p $(@D)
	$(CC) $(STAND_IN_FLAGS) $< -pthread -ldl -o $@

$(STAND_IN)/libcuda.so.1: tests/gpu/cuda.c src/device/cuda_calls.h
$(STAND_IN)/libamdhip64.so.6: tests/gpu/hip.c src/device/hip_calls.h
$(STAND_IN)/libnccl.so.2 $(STAND_IN)/librccl.so.1: tests/gpu/nccl.c src/device/nccl_calls.h
$(STAND_IN)/clock.so: tests/gpu/clock.c
$(STAND_INS): $(STAND_IN)/libgpu.so
	$(MPICC) $(STAND_IN_FLAGS) $(filter %.c,$^) -L$(@D) -Wl,-rpath,'$$ORIGIN' -lgpu -lm -o $@

.PHONY: stand-ins
stand-ins: $(STAND_INS)
