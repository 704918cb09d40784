/* Which instructions this processor has. */
#ifndef LAZIX_RUNTIME_PROCESSOR_H
#define LAZIX_RUNTIME_PROCESSOR_H

/* On x86-64, the levels v1, v3 and v4 of its ABI. Other architectures have only the first. */
enum processor_level { LEVEL_BASELINE, LEVEL_AVX2, LEVEL_AVX512 };

enum processor_level processor_level(void);

#endif
