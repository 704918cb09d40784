#include "base/message.h"

char *thread_message(void) {
    static _Thread_local char message[MESSAGE_SIZE];
    return message;
}
