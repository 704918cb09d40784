/* Calls a library that was compiled for a GPU, on a stream of its own and with outputs of its own. */
#include "update.h"

#include <stdio.h>
#include <string.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxPushCurrent_v2(void *context);
int cuStreamCreate(void **stream, unsigned flags);
int cuMemAlloc_v2(void *address, size_t bytes);
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream);
int cuStreamSynchronize(void *stream);

#define EXPECT(condition)                                                                                              \
    if (!(condition))                                                                                                  \
    return fprintf(stderr, "line %d: %s\n", __LINE__, update_message())

struct memory {
    float x[3][2], turned[2][3];
    int64_t i[2], length;
    float unused, kept[6]; /* not aligned for wide stores */
};

int main(void) {
    struct memory here = {.x = {{0, 1}, {2, 3}, {4, 5}}, .i = {2, 1}}, *there;
    lx_host host = {0};
    void *context;
    EXPECT(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxPushCurrent_v2(context));
    EXPECT(!cuStreamCreate(&host.stream, 1) && !cuMemAlloc_v2(&there, sizeof here));
    EXPECT(!cuMemcpyAsync(there, &here, sizeof here, host.stream));

    lx_array x = update_array(there->x, LX_F32, 2, (int64_t[]){3, 2});
    lx_array i = update_array(there->i, LX_I64, 1, (int64_t[]){2});
    lx_array kept = {.data = there->kept, .capacity = sizeof here.kept};
    lx_array turned = {.data = there->turned, .capacity = sizeof here.turned};
    lx_array length = {.data = &there->length, .capacity = sizeof here.length};
    EXPECT(update_update(&x, &i, 2, &kept, &turned, &length, &host) == LX_VALUE_ERROR);
    EXPECT(strstr(update_message(), "'x' is on the CPU"));
    x.device = i.device = LX_CUDA;
    EXPECT(update_update(&x, &i, 2, &kept, &turned, &length, &host) == LX_OK);

    EXPECT(!cuMemcpyAsync(&here, there, sizeof here, host.stream) && !cuStreamSynchronize(host.stream));
    EXPECT(kept.device == LX_CUDA && kept.shape[0] == 3 && here.length == 2);
    EXPECT(!memcmp(here.kept, (float[]){6, 8, 10}, 3 * sizeof(float)));
    EXPECT(!memcmp(here.turned, (float[]){1, 6, 10, 0, 4, 8}, sizeof here.turned));
    return 0;
}
