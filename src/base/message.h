/* Why a thread's last call failed. The compiler and the runtime both write it. */
#ifndef LAZIX_BASE_MESSAGE_H
#define LAZIX_BASE_MESSAGE_H

enum { MESSAGE_SIZE = 2048 };

/* MESSAGE_SIZE bytes. */
char *thread_message(void);

#endif
