/* Turns running out of stack, or of memory inside LLVM, into an error rather than the end of the process. */
#ifndef LAZIX_BASE_ROOM_H
#define LAZIX_BASE_ROOM_H

#include <stddef.h>

/* For the outermost attempt(). */
void watch_stack(void);
void unwatch_stack(void);
/* Fails if little of the thread's stack is left. Arenas and tables call this, and every deep recursion uses those. */
void require_stack(void);

/* Fails unless the system would grant this much more memory now. */
void require_memory(size_t bytes);

#endif
