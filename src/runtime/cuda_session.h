/* What the files behind cuda.h share. */
#ifndef LAZIX_RUNTIME_CUDA_SESSION_H
#define LAZIX_RUNTIME_CUDA_SESSION_H

#include "runtime/cuda.h"
#include "runtime/cuda_driver.h"

struct gpu {
    void *context, *pool;
    struct reply *spare_replies;
};

/* It is set before any GPU is, and then never changes. */
extern const struct driver *_Atomic driver;

/* Sets the session's status and the thread's message, unless something has failed already. */
void session_stop(struct session *session, lx_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Stops the session if the driver gave an error. Returns whether it gave none. */
bool session_check(struct session *session, int error, const char *doing);
void pop_context(void);

/* Call the driver, unless something has failed already. */
#define TRY(session, doing, call) (!(session)->status && session_check(session, driver->call, doing))
#define QUEUE(session, doing, call) ((void)(!(session)->measures && TRY(session, doing, call)))

#endif
