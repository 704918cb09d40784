/* Calls two compiled libraries, as C or as C++. Prints each check that fails. */
#include "other.h"
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) || (failures++, printf("line %d: %s\n", __LINE__, pipeline_message())))

enum { LONG = 400000, HEIGHT = 5, WIDTH = 67 };
static int failures, live, loops;

static lx_array row(void *data, lx_type type, int64_t length) {
    return pipeline_array(data, type, 1, &length);
}

static void check_errors(void) {
    double data[] = {1, 2, 3, 4};
    int64_t places[] = {1, 2, 3};
    lx_array x = row(data, LX_F64, 4), i = row(places, LX_I64, 3), v = row(data, LX_F64, 3), wrong = v;
    CHECK(pipeline_put(&x, &i, &v, NULL) == LX_OK && data[1] == 1 && data[2] == 2 && data[3] == 3);
    CHECK(pipeline_put(&x, &i, &i, NULL) == LX_TYPE_ERROR && strstr(pipeline_message(), "'v' has type int64"));
    CHECK(pipeline_put(&x, &i, &x, NULL) == LX_VALUE_ERROR && strstr(pipeline_message(), "'v' has size 4"));
    wrong.rank = 0;
    CHECK(pipeline_put(&x, &i, &wrong, NULL) == LX_VALUE_ERROR && strstr(pipeline_message(), "'v' has rank 0"));
    CHECK(pipeline_put(&x, NULL, &v, NULL) == LX_VALUE_ERROR);
    places[2] = 4;
    CHECK(pipeline_put(&x, &i, &v, NULL) == LX_INDEX_ERROR && data[2] == 2);
    CHECK(!strcmp(pipeline_message(), "pipeline.lx:6: index 4 is out of bounds for axis 0 with size 4 (i)"));
}

static void *allocate(void *user, size_t bytes) {
    ++*(int *)user;
    return malloc(bytes);
}

static void release(void *user, void *memory) {
    --*(int *)user;
    free(memory);
}

static void parallel_for(void *user, int64_t count, void (*task)(void *closure, int64_t i), void *closure) {
    loops += user == &live;
    while (count--)
        task(closure, count);
}

static void check_above(const lx_host *host) {
    static float data[LONG];
    for (int i = 0; i < LONG; i++)
        data[i] = (float)(i * 7 % LONG);
    lx_array x = row(data, LX_F32, LONG), kept = row(NULL, LX_F32, 0), count = kept;
    CHECK(pipeline_above(&x, 9.5, &kept, &count, host) == LX_OK && *(int64_t *)count.data == LONG - 10);
    int wrong = 0;
    for (int i = 0; i < LONG - 10; i++)
        wrong += ((float *)kept.data)[i] != (float)(i + 10);
    CHECK(!wrong && kept.shape[0] == LONG - 10 && live == (host ? 2 : 0));
    pipeline_release(kept.owner);
    pipeline_release(count.owner);
}

static void check_planar(void) {
    static const uint16_t halves[] = {0, 0x3800, 0x3c00, 0x3e00, 0x4000};
    uint8_t pixels[HEIGHT][WIDTH][3];
    uint16_t planes[3][HEIGHT][WIDTH];
    for (int i = 0; i < HEIGHT * WIDTH * 3; i++)
        pixels[i / 3 / WIDTH][i / 3 % WIDTH][i % 3] = (uint8_t)(i % 5);
    int64_t shape[] = {HEIGHT, WIDTH, 3};
    lx_array image = pipeline_array(pixels, LX_U8, 3, shape), out = row(planes, LX_F16, 0);
    out.capacity = sizeof planes;
    CHECK(pipeline_planar(&image, true, &out, NULL) == LX_OK && out.data == planes && !out.owner);
    for (int i = 0; i < HEIGHT * WIDTH * 3; i++)
        CHECK(planes[i % 3][i / 3 / WIDTH][WIDTH - 1 - i / 3 % WIDTH] == halves[i % 5]);
}

static void check_both_libraries(void) {
    int32_t data[] = {1, 2, 3};
    lx_array x = row(data, LX_I32, 3), tail = row(NULL, LX_I32, 0), negated = tail;
    CHECK(pipeline_delete(&x, 1, &tail, NULL) == LX_OK && tail.data == data + 1 && tail.flags & LX_VIEW);
    CHECK(other_put(&tail, &negated, NULL) == LX_OK && negated.shape[0] == 2 && ((int32_t *)negated.data)[1] == -3);
    other_release(negated.owner);
}

int main(void) {
    static lx_host host;
    host.user = &live;
    host.allocate = allocate;
    host.release = release;
    host.parallel_for = parallel_for;
    host.threads = 3;
    check_errors();
    check_above(NULL);
    check_above(&host);
    CHECK(!live && loops && pipeline_release_pool());
    check_planar();
    check_both_libraries();
    return failures != 0;
}
