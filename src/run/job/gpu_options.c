#include "run/job/gpu_options.h"

#include <string.h>

bool parse_gpu_list(const char *text, void *field, struct error *error)
{
    struct gpu_list *list = field;
    for (list->count = 0; list->count < LENGTH(list->indexes); text++) {
        const size_t length = strcspn(text, ",");
        uint64_t index = 0;
        if (!parse_count(text_of("%.*s", (int)length, text).text, &index, error) || index > 9999)
            return FAIL(error, "'%.*s' is not the number of a GPU, as in 0,2,1,3",
                        (int)min_u64(length, 60), text);
        list->indexes[list->count++] = (int)index;
        text += length;
        if (!*text)
            return true;
    }
    return FAIL(error, "a host has at most %zu", LENGTH(list->indexes));
}

bool gpu_options_settle(struct gpu_options *options, bool has_device, struct error *error)
{
    if (options->backend == BACKEND_NCCL && !has_device)
        options->device = DEVICE_CUDA;
    const char *needy = options->backend == BACKEND_NCCL ? "--backend nccl"
                        : options->memory                ? "--memory-kinds"
                        : options->list.count            ? "--gpus"
                        : options->assumes_aware_mpi     ? "--assume-gpu-aware"
                                                         : NULL;
    return options->device != DEVICE_HOST || !needy ||
           FAIL(error, "%s needs --device cuda or --device rocm", needy);
}

void gpu_options_apply(const struct gpu_options *options, struct variant *variant)
{
    const uint64_t values[] = {(uint64_t)options->device, options->memory,
                               (uint64_t)options->backend};
    for (size_t i = 0; i < LENGTH(values); i++) {
        variant->value[SETTING_DEVICE + i] = values[i];
        variant->recorded |= values[i] ? TAKES(DEVICE) << i : 0;
    }
}
