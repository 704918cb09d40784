/* The calls that only a GPU needs: copies to and from it, the order of streams, and deferred errors. */
#include "base/fail.h"
#include "runtime/call.h"
#include "runtime/layout.h"
#include "runtime/memory.h"
#include "runtime/message.h"

#include <lazix/lazix.h>

static lx_status enter_for(const lx_array *array, const lx_host *host, struct session *session) {
    struct invocation invocation;
    const lx_host plain = {.stream = host ? host->stream : NULL};
    *session = (struct session){0};
    static const struct signature signature = {"r", 1, 0, LX_CUDA};
    lx_status status = invocation_begin(&invocation, &signature, array, NULL, &plain);
    return status ? status : invocation_enter_gpu(&invocation, session);
}

lx_status lx_copy(lx_context *context, const lx_array *array, lx_device device, lx_array *copy, const lx_host *host) {
    (void)context;
    struct session session;
    copy->owner = NULL;
    if ((unsigned)device > LX_CUDA || device == array->device)
        return report(LX_VALUE_ERROR, "lx_copy copies from the CPU to a GPU, or back");
    lx_status status = enter_for(array, host, &session);
    if (status)
        return status;
    struct span span = array_span(array);
    int64_t bytes = (int64_t)(span.high - span.low);
    struct block *block =
        device == LX_CUDA ? session_allocate(&session, bytes, NULL) : block_create(host, (size_t)bytes);
    char *start = !block ? NULL : device == LX_CUDA ? device_data(block) : block_data(block);
    if (block)
        session_copy(&session, start, (void *)span.low, bytes);
    session_wait(&session);
    status = session_leave(&session);
    if (status || !block) {
        block_release(block);
        return status ? status
                      : report(LX_MEMORY_ERROR, "unable to allocate %lld bytes for an array", (long long)bytes);
    }
    *copy = *array;
    copy->data = bytes ? start + ((uintptr_t)array->data - span.low) : start;
    copy->device = device;
    copy->flags &= ~(uint32_t)LX_VIEW;
    copy->base = -1;
    copy->capacity = 0;
    copy->owner = block;
    return LX_OK;
}

static lx_status report_record(struct record *record) {
    uint64_t status = (uint64_t)record->status - RECORD_MARK;
    if (!status || status >= LX_MISMATCH)
        return report(LX_VALUE_ERROR, "the workspace was not zeroed before its first use, so the calls did nothing");
    record->format[sizeof record->format - 1] = '\0';
    message_format(thread_message(), MESSAGE_SIZE, record->format, record->values);
    return (lx_status)status;
}

lx_status lx_collect(lx_context *context, const lx_host *host, int count, int64_t *lengths) {
    (void)context;
    struct record record = {0};
    int64_t bytes = count * (int64_t)sizeof *lengths;
    if (!host || !host->workspace || count < 0 || host->workspace_bytes < sizeof record + (size_t)bytes)
        return report(LX_VALUE_ERROR, "there is no workspace, or it is too small to hold that many lengths");
    struct session session;
    lx_status status =
        enter_for(&(lx_array){.data = host->workspace, .type = LX_U8, .device = LX_CUDA}, host, &session);
    if (status)
        return status;
    session_copy(&session, &record, host->workspace, sizeof record);
    session_copy(&session, lengths, (char *)host->workspace + sizeof record, bytes);
    session_clear(&session, host->workspace, sizeof record.status);
    session_wait(&session);
    status = session_leave(&session);
    return status || !record.status ? status : report_record(&record);
}

lx_status lx_wait(lx_context *context, const lx_array *array, const lx_host *host) {
    (void)context;
    struct session session;
    lx_status status = enter_for(array, host, &session);
    if (status)
        return status;
    session_wait(&session);
    return session_leave(&session);
}

lx_status lx_share_with_stream(lx_context *context, const lx_array *array, const lx_host *host, void *stream) {
    (void)context;
    struct session session;
    lx_status status = enter_for(array, host, &session);
    if (status)
        return status;
    session_precede(&session, stream);
    return session_leave(&session);
}
