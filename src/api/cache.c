#include "api/cache.h"

void cached_object(struct fingerprint key, const struct program *program, struct target target, struct text *object) {
    (void)key;
    generate_code(program, target, CODE_OBJECT, object);
}
