#include "runtime/processor.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>
#include <stdbool.h>

/* The registers that the kernel saves. */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };

static bool has(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static enum processor_level find_level(void) {
    unsigned unused, basic = 0, extended = 0, structured = 0, saved;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    __get_cpuid_count(7, 0, &unused, &structured, &unused, &unused);
    if (!has(basic, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_POPCNT | bit_SSE4_2) ||
        !has(extended, bit_LZCNT) || !has(structured, bit_AVX2 | bit_BMI | bit_BMI2))
        return LEVEL_BASELINE;
    __asm__("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    if (has(saved, SAVES_ZMM) &&
        has(structured, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL))
        return LEVEL_AVX512;
    return has(saved, SAVES_YMM) ? LEVEL_AVX2 : LEVEL_BASELINE;
}

enum processor_level processor_level(void) {
    static atomic_int known = -1; /* asking takes microseconds in a virtual machine */
    int level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level < 0)
        atomic_store_explicit(&known, level = (int)find_level(), memory_order_relaxed);
    return (enum processor_level)level;
}
#else
enum processor_level processor_level(void) {
    return LEVEL_BASELINE;
}
#endif
