#include "runtime/quicksort.h"

#include "runtime/threads.h"

enum {
    MOST_PIECES = 256,
    PIECES_PER_THREAD = 4,
    FEW_SAMPLES = 8,
    MANY_SAMPLES = 64,
    MANY_WORDS = 4096,
    FEW_WORDS = 32
};

struct piece {
    int64_t begin, count;
    bool in_spare;
    int patience; /* how many more times it may be split, before pivots are taken to be hopeless */
};

struct task {
    const struct sort_steps *steps;
    int size;
    char *arrays[2];
    int64_t limit;
    struct piece *pieces;
    int piece_count;
};

static char *start_of(const struct task *task, struct piece piece, bool in_spare) {
    return task->arrays[in_spare] + piece.begin * task->size;
}

static void bring_home(const struct task *task, struct piece piece) {
    if (piece.in_spare)
        memcpy(start_of(task, piece, false), start_of(task, piece, true), (size_t)(piece.count * task->size));
}

static bool is_mostly_unwanted(const struct task *task, struct piece piece) {
    return task->limit - piece.begin < piece.count / 2;
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c) {
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* Near the middle; or where only the first few words are wanted, a little past them. */
static uint64_t choose_pivot(const struct task *task, struct piece piece) {
    const char *words = start_of(task, piece, piece.in_spare);
    int size = task->size;
    if (piece.count < MANY_WORDS) {
        int64_t step = (piece.count - 1) / FEW_SAMPLES;
        uint64_t medians[3];
        for (int i = 0; i < 3; i++)
            medians[i] = median(word_at(size, words, i * step), word_at(size, words, (i + 3) * step),
                                word_at(size, words, (i + 6) * step));
        return median(medians[0], medians[1], medians[2]);
    }
    uint64_t samples[MANY_SAMPLES], spare[MANY_SAMPLES];
    int64_t step = piece.count / MANY_SAMPLES;
    for (int i = 0; i < MANY_SAMPLES; i++) /* unevenly, in case the data has a period */
        samples[i] = word_at(size, words, i * step + i * i * 7 % MANY_SAMPLES);
    task->steps->leaf(8, samples, spare, samples, MANY_SAMPLES);
    return samples[is_mostly_unwanted(task, piece) ? (task->limit - piece.begin) / step + 3 : MANY_SAMPLES / 2];
}

/* Leaves the lower part in `piece`, and returns the upper. */
static struct piece split(const struct task *task, struct piece *piece) {
    uint64_t pivot = choose_pivot(task, *piece);
    char *from = start_of(task, *piece, piece->in_spare), *to = start_of(task, *piece, !piece->in_spare);
    int64_t count = piece->count, below = task->steps->partition(task->size, from, to, count, pivot);
    bool all_equal = !below;
    if (all_equal) /* nothing is below the pivot, so its copies are in order already */
        below = pivot == UINT64_MAX >> (64 - 8 * task->size)
                    ? count
                    : task->steps->partition(task->size, from, to, count, pivot + 1);
    *piece = (struct piece){piece->begin, below, !piece->in_spare, piece->patience - 1};
    struct piece upper = {piece->begin + below, count - below, piece->in_spare, piece->patience};
    if (all_equal) {
        bring_home(task, *piece);
        piece->count = 0;
    }
    return upper;
}

static bool is_wanted(const struct task *task, struct piece piece) {
    return piece.count > 1 && piece.begin < task->limit;
}

static void sort_piece(const struct task *task, struct piece piece) {
    while (is_wanted(task, piece)) {
        bool fits = piece.count * task->size <= task->steps->leaf_bytes;
        bool worth_splitting =
            task->steps->leaf_bytes == INT64_MAX && piece.count > FEW_WORDS && is_mostly_unwanted(task, piece);
        if ((fits && !worth_splitting) || piece.patience <= 0) {
            (fits ? task->steps : &portable_sort_steps)
                ->leaf(task->size, start_of(task, piece, piece.in_spare), start_of(task, piece, !piece.in_spare),
                       start_of(task, piece, false), piece.count);
            return;
        }
        struct piece upper = split(task, &piece);
        sort_piece(task, piece);
        piece = upper;
    }
    bring_home(task, piece);
}

static int64_t split_pieces(int64_t *closure, int64_t begin, int64_t end) {
    const struct task *task = (struct task *)closure;
    for (int64_t i = begin; i < end; i++) {
        struct piece *piece = &task->pieces[i];
        bool splits = is_wanted(task, *piece) && piece->count > FEW_WORDS;
        piece[task->piece_count] = splits ? split(task, piece) : (struct piece){0};
    }
    return 0;
}

static int64_t sort_pieces(int64_t *closure, int64_t begin, int64_t end) {
    const struct task *task = (struct task *)closure;
    for (int64_t i = begin; i < end; i++)
        sort_piece(task, task->pieces[i]);
    return 0;
}

static void sort_on_threads(const struct sorter *sorter, struct task task, struct piece whole) {
    struct piece pieces[MOST_PIECES];
    int64_t work = whole.count * WORK_PER_WORD;
    pieces[0] = whole;
    task.pieces = pieces;
    for (task.piece_count = 1; task.piece_count < sorter->threads * PIECES_PER_THREAD && task.piece_count < MOST_PIECES;
         task.piece_count *= 2)
        run_parallel(sorter->host, split_pieces, (int64_t *)&task, task.piece_count, work, LAUNCH_UNITS);
    run_parallel(sorter->host, sort_pieces, (int64_t *)&task, task.piece_count, work, LAUNCH_UNITS);
}

static bool is_sorted(int size, const void *words, int64_t count) {
    int64_t i = 1;
    while (i < count && word_at(size, words, i - 1) <= word_at(size, words, i))
        i++;
    return i >= count;
}

void quicksort(const struct sorter *sorter, int size, void *words, void *spare, int64_t count, int64_t limit) {
    struct task task = {.steps = sorter->steps, .size = size, .arrays = {words, spare}, .limit = limit};
    struct piece whole = {.count = count, .patience = 2 * bit_length((uint64_t)count)};
    if (count >= MANY_WORDS && is_sorted(size, words, count))
        return;
    if (sorter->threads > 1)
        sort_on_threads(sorter, task, whole);
    else
        sort_piece(&task, whole);
}
