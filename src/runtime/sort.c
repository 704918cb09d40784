/* Values are sorted as words that order as they do. Positions are sorted as words that hold as much of the key as
 * fits above the position, which makes the sort stable; words that then tie are sorted again by the rest of the key. */
#include "runtime/sort.h"

#include "ir/type.h"
#include "runtime/memory.h"
#include "runtime/quicksort.h"
#include "runtime/threads.h"

enum { MOST_COUNTS = 1 << 16, KEYS_PER_COUNT = 4, GROUPS_PER_WANTED = 4, BATCH_WORDS = 2048, COMPLEX_LEVELS = 3 };

struct row {
    struct sorter sorter;
    struct key_format format;
    bool is_complex;
    const char *keys;
    int64_t length, limit;
    struct window ordered;
    char *words, *spare; /* room for `length` words each */
    int64_t *counts;     /* room for counts_room(length), or NULL */
    char *out;
    struct packing packing;
    _Atomic uint64_t low, high;
};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static struct key_format format_of(lx_type type) {
    type = is_complex(type) ? part_type(type) : type;
    struct key_format format = {.size = types[type].size};
    if (is_signed(type) || is_float(type))
        format.sign = (uint64_t)1 << (8 * format.size - 1);
    if (is_float(type)) /* e4m3fn has no infinity, and only one NaN of each sign */
        format.infinity = format.sign - (type == LX_F8E4M3FN ? 2 : (uint64_t)1 << types[type].fraction_bits);
    return format;
}

static int word_size(struct key_format format) {
    return format.size == 8 ? 8 : 4;
}

static void each(struct row *row, kernel_function *step, int64_t count, int64_t bytes) {
    if (row->sorter.threads > 1)
        run_parallel(row->sorter.host, step, (int64_t *)row, count, count * bytes, LAUNCH_UNITS);
    else
        step((int64_t *)row, 0, count);
}

static int64_t encode_step(int64_t *closure, int64_t begin, int64_t end) {
    const struct row *row = (struct row *)closure;
    row->sorter.steps->encode(row->format, row->keys + begin * row->format.size,
                              row->words + begin * word_size(row->format), end - begin);
    return 0;
}

static int64_t decode_step(int64_t *closure, int64_t begin, int64_t end) {
    const struct row *row = (struct row *)closure;
    row->sorter.steps->decode(row->format, row->words + begin * word_size(row->format),
                              row->out + begin * row->format.size, end - begin);
    return 0;
}

static int64_t rank_step(int64_t *closure, int64_t begin, int64_t end) {
    struct row *row = (struct row *)closure;
    struct bounds bounds =
        row->sorter.steps->rank(row->format, row->keys + begin * row->format.size, row->spare + begin * 8, end - begin);
    for (uint64_t low = row->low; bounds.low < low && !atomic_compare_exchange_weak(&row->low, &low, bounds.low);)
        ;
    for (uint64_t high = row->high;
         bounds.high > high && !atomic_compare_exchange_weak(&row->high, &high, bounds.high);)
        ;
    return 0;
}

static int64_t pack_step(int64_t *closure, int64_t begin, int64_t end) {
    const struct row *row = (struct row *)closure;
    row->sorter.steps->pack(row->packing, row->spare, row->words, begin, end);
    return 0;
}

static uint64_t position_mask(const struct row *row) {
    return ((uint64_t)1 << row->packing.position_bits) - 1;
}

static int64_t position_step(int64_t *closure, int64_t begin, int64_t end) {
    const struct row *row = (struct row *)closure;
    row->sorter.steps->mask(row->words + begin * 8, row->out + begin * 8, end - begin, position_mask(row));
    return 0;
}

static int64_t minima_step(int64_t *closure, int64_t begin, int64_t end) {
    const struct row *row = (struct row *)closure;
    row->sorter.steps->minima(row->format, row->keys + begin * MINIMUM_GROUP * row->format.size, row->out + begin * 8,
                              end - begin);
    return 0;
}

/* Complex numbers order by which parts are NaN, then by the real part, then by the imaginary. */
static uint64_t rank_at(const struct row *row, uint64_t position, int level) {
    uint64_t parts[2], nan = UINT64_MAX >> (64 - 8 * row->format.size);
    int count = 1 + row->is_complex;
    portable_sort_steps.rank(row->format, row->keys + position * count * row->format.size, parts, count);
    if (!row->is_complex)
        return parts[0];
    return level ? parts[level - 1] : 2U * (parts[0] == nan) + (parts[1] == nan);
}

static struct packing packing_for(struct bounds bounds, int position_bits) {
    int excess = bit_length(bounds.high - bounds.low) + position_bits - 64;
    return (struct packing){bounds.low, excess > 0 ? excess : 0, position_bits};
}

static void break_ties(struct row *row, int64_t begin, int64_t end, int level);

/* Sorts words [begin, end) by their keys from `level` on. They keep their positions, but not their prefixes. */
static void sort_again(struct row *row, int64_t begin, int64_t end, int level) {
    word64 *words = (word64 *)row->words, *ranks = (word64 *)row->spare;
    struct bounds bounds = {UINT64_MAX, 0};
    for (int64_t i = begin; i < end; i++) {
        ranks[i] = rank_at(row, words[i] &= position_mask(row), level);
        bounds.low = ranks[i] < bounds.low ? ranks[i] : bounds.low;
        bounds.high = ranks[i] > bounds.high ? ranks[i] : bounds.high;
    }
    struct packing packing = packing_for(bounds, row->packing.position_bits);
    for (int64_t i = begin; i < end; i++)
        words[i] |= (ranks[i] - packing.low) >> packing.dropped << packing.position_bits;
    struct sorter sorter = row->sorter;
    sorter.threads = sorter.threads > 1 ? threads_for(sorter.host, end - begin, (end - begin) * WORK_PER_WORD) : 1;
    quicksort(&sorter, 8, words + begin, ranks + begin, end - begin,
              (struct window){row->ordered.first - begin, row->ordered.last - begin});
    if (packing.dropped || (row->is_complex && level + 1 < COMPLEX_LEVELS))
        break_ties(row, begin, end, level + !packing.dropped);
}

static void swap(word64 *words, int64_t a, int64_t b) {
    uint64_t word = words[a];
    words[a] = words[b];
    words[b] = word;
}

static void break_ties(struct row *row, int64_t begin, int64_t end, int level) {
    word64 *words = (word64 *)row->words;
    uint64_t positions = position_mask(row);
    int64_t start = begin > row->ordered.first ? begin : row->ordered.first, sorted = smaller(end, row->ordered.last);
    /* Words outside the window are in no order, and may tie with those at its ends. */
    for (int64_t i = start - 1; i >= begin; i--)
        if ((words[i] ^ words[start]) <= positions)
            swap(words, i, --start);
    for (int64_t first = start, next; first < sorted; first = next) {
        for (next = first + 1; next < sorted && (words[next] ^ words[first]) <= positions;)
            next++;
        for (int64_t i = next == sorted ? next : end; i < end; i++)
            if ((words[i] ^ words[first]) <= positions)
                swap(words, i, next++);
        if (next - first > 1)
            sort_again(row, first, next, level);
    }
}

static int64_t counts_room(int64_t length) {
    return smaller(MOST_COUNTS, length / KEYS_PER_COUNT);
}

static void count_positions(const struct row *row, struct bounds bounds) {
    const word64 *ranks = (word64 *)row->spare;
    int64_t *next = row->counts, kinds = (int64_t)(bounds.high - bounds.low) + 1, length = row->length;
    word64 *out = (word64 *)row->out;
    memset(next, 0, (size_t)kinds * sizeof *next);
    for (int64_t i = 0; i < length; i++)
        next[ranks[i] - bounds.low]++;
    for (int64_t kind = 0, start = 0; kind < kinds; kind++) {
        start += next[kind];
        next[kind] = start - next[kind];
    }
    for (int64_t i = 0; i < length; i++)
        out[next[ranks[i] - bounds.low]++] = (uint64_t)i;
}

static struct bounds rank_row(struct row *row) {
    if (row->sorter.threads == 1)
        return row->sorter.steps->rank(row->format, row->keys, row->spare, row->length);
    row->low = UINT64_MAX;
    row->high = 0;
    each(row, rank_step, row->length, 16);
    return (struct bounds){row->low, row->high};
}

/* Writes `limit` positions to `out`, which may be `words`. */
static void sort_positions(struct row *row) {
    int position_bits = bit_length((uint64_t)row->length - 1);
    if (row->is_complex) {
        row->packing.position_bits = position_bits;
        for (int64_t i = 0; i < row->length; i++)
            set_word(8, row->words, i, (uint64_t)i);
        sort_again(row, 0, row->length, 0);
    } else {
        struct bounds bounds = rank_row(row);
        if (row->counts && row->limit == row->length && bounds.high - bounds.low < (uint64_t)counts_room(row->length)) {
            count_positions(row, bounds);
            return;
        }
        row->packing = packing_for(bounds, position_bits);
        each(row, pack_step, row->length, 16);
        quicksort(&row->sorter, 8, row->words, row->spare, row->length, row->ordered);
        if (row->packing.dropped)
            break_ties(row, 0, row->length, 0);
    }
    each(row, position_step, row->limit, 16);
}

static bool wants_few(const struct row *row) {
    return !row->is_complex && row->limit * GROUPS_PER_WANTED * MINIMUM_GROUP <= row->length;
}

/* How many words each of a row's arrays must hold. */
static int64_t row_room(const struct row *row) {
    int64_t groups = row->length / MINIMUM_GROUP, candidates = (row->limit + 1) * MINIMUM_GROUP;
    return !wants_few(row) ? row->length : groups > candidates ? groups : candidates;
}

/* The lowest k keys all lie in the k groups with the lowest minima, or after the last whole group. So one quick pass
 * leaves few candidates. Writes their positions to `words`. `third` is one more array of row_room. */
static void select_positions(const struct row *row, char *third, word64 *chosen) {
    int64_t groups = row->length / MINIMUM_GROUP, group_bytes = (int64_t)MINIMUM_GROUP * row->format.size;
    struct row part = {.sorter = row->sorter, .format = row->format, .keys = row->keys, .out = third};
    each(&part, minima_step, groups, 2 * group_bytes);
    part = (struct row){.sorter = {.steps = row->sorter.steps, .threads = 1},
                        .format = {.size = 8},
                        .keys = third,
                        .length = groups,
                        .limit = row->limit,
                        .ordered = {0, row->limit},
                        .words = row->words,
                        .spare = row->spare,
                        .out = (char *)chosen};
    sort_positions(&part);
    quicksort(&part.sorter, 8, chosen, row->spare, row->limit, part.ordered);
    chosen[row->limit] = (uint64_t)groups;
    part.length = row->limit * MINIMUM_GROUP + row->length % MINIMUM_GROUP;
    for (int64_t i = 0; i <= row->limit; i++)
        memcpy(third + i * group_bytes, row->keys + chosen[i] * group_bytes,
               (size_t)smaller(group_bytes, part.length * row->format.size - i * group_bytes));
    part.format = row->format;
    part.out = row->words;
    sort_positions(&part);
    word64 *positions = (word64 *)row->words;
    for (int64_t i = 0; i < row->limit; i++)
        positions[i] = chosen[positions[i] / MINIMUM_GROUP] * MINIMUM_GROUP + positions[i] % MINIMUM_GROUP;
}

/* Sorts `rows` rows at once, so that short ones share the passes before and after. */
static void sort_values(struct row *row, int64_t rows) {
    int size = word_size(row->format);
    each(row, encode_step, rows * row->length, 2 * size);
    for (int64_t i = 0; i < rows; i++)
        quicksort(&row->sorter, size, row->words + i * row->length * size, row->spare, row->length, row->ordered);
    each(row, decode_step, rows * row->limit, 2 * size);
}

struct job {
    const struct sort *sort;
    struct row model;
    int64_t batch; /* rows that a thread claims at a time */
    atomic_int_fast64_t next_row;
    char *scratch;
    int64_t room, counts_bytes, scratch_bytes; /* for each thread: `room` is the bytes in one array */
    bool sorts_values, sorts_in_out;
};

static void sort_through_positions(const struct job *job, struct row *row, char *third) {
    char *out = row->out;
    int size = types[job->sort->type].size;
    if (!job->sort->positions)
        row->out = row->words;
    if (wants_few(row))
        select_positions(row, third, (word64 *)(third + job->room));
    else
        sort_positions(row);
    if (job->sort->positions && wants_few(row))
        memcpy(out, row->words, (size_t)row->limit * 8);
    for (int64_t i = 0; !job->sort->positions && i < row->limit; i++)
        memcpy(out + i * size, row->keys + word_at(8, row->words, i) * size, (size_t)size);
}

static int64_t sort_share(int64_t *closure, int64_t share, int64_t end) {
    (void)end;
    struct job *job = (struct job *)closure;
    const struct sort *sort = job->sort;
    struct row row = job->model;
    char *scratch = job->scratch + share * job->scratch_bytes;
    row.counts = job->counts_bytes ? (int64_t *)scratch : NULL;
    row.spare = scratch + job->counts_bytes;
    int size = types[sort->type].size;
    for (int64_t first; (first = atomic_fetch_add(&job->next_row, job->batch)) < sort->rows;) {
        int64_t last = smaller(first + job->batch, sort->rows);
        int64_t together = job->sorts_values && row.limit == row.length ? last - first : 1;
        for (int64_t i = first; i < last; i += together) {
            row.keys = (const char *)sort->keys + i * row.length * size;
            row.out = (char *)sort->out + i * row.limit * (sort->positions ? 8 : size);
            row.words = job->sorts_in_out ? row.out : row.spare + job->room;
            if (job->sorts_values)
                sort_values(&row, together);
            else
                sort_through_positions(job, &row, row.spare + 2 * job->room);
        }
    }
    return 0;
}

static int64_t whole_lines(int64_t bytes) {
    return (bytes + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
}

static void plan_memory(struct job *job) {
    const struct row *row = &job->model;
    bool whole = row->limit == row->length;
    job->sorts_values = !job->sort->positions && !row->is_complex && !wants_few(row);
    job->sorts_in_out = whole && (job->sort->positions || (job->sorts_values && row->format.size >= 4));
    job->batch = smaller(job->sort->rows, BATCH_WORDS / row->length + 1);
    job->room = whole_lines(job->sorts_values ? job->batch * row->length * word_size(row->format) : row_room(row) * 8);
    job->counts_bytes = whole && job->sort->positions ? whole_lines(counts_room(row->length) * 8) : 0;
    job->scratch_bytes = job->counts_bytes + job->room * (job->sorts_in_out ? 1 : 2);
    if (wants_few(row))
        job->scratch_bytes += job->room + whole_lines((row->limit + 1) * 8);
}

static const struct sort_steps *steps_for(enum processor_level level) {
#ifdef __x86_64__
    if (level != LEVEL_BASELINE)
        return level == LEVEL_AVX512 ? &avx512_sort_steps : &avx2_sort_steps;
#endif
    (void)level;
    return &portable_sort_steps;
}

bool sort_rows(const lx_host *host, enum processor_level level, const struct sort *sort) {
    if (sort->rows <= 0 || sort->limit <= 0)
        return true;
    int64_t first = sort->first > 0 ? smaller(sort->first, sort->length - 1) : 0;
    struct job job = {.sort = sort,
                      .model = {.sorter = {steps_for(level), host, 1},
                                .format = format_of(sort->type),
                                .is_complex = is_complex(sort->type),
                                .length = sort->length,
                                .limit = sort->limit,
                                .ordered = {first, sort->last > first ? sort->last : first + 1}}};
    plan_memory(&job);
    int64_t row_work = sort->length * (wants_few(&job.model) ? 8 : WORK_PER_WORD), work = row_work * sort->rows;
    int within = threads_for(host, sort->length, row_work), shares = 1;
    if (sort->rows < within || sort->rows == 1)
        job.model.sorter.threads = within;
    else
        shares = threads_for(host, sort->rows, work);
    struct block *block = block_create(host, (size_t)(shares * job.scratch_bytes));
    if (!block)
        return false;
    job.scratch = block_data(block);
    run_parallel(host, sort_share, (int64_t *)&job, shares, work, LAUNCH_SHARES);
    block_release(block);
    return true;
}
