#include "runtime/quicksort.h"

#include "runtime/threads.h"

enum {
    MOST_PIECES = 256,
    PIECES_PER_THREAD = 4,
    FEW_SAMPLES = 8,
    MANY_SAMPLES = 64,
    MARGIN = 3, /* samples */
    MANY_WORDS = 4096,
    CHUNK_WORDS = 1 << 14,
    FEWEST_CHUNKS = 8,
    MOST_CHUNKS = 256,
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
    struct window wanted;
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

/* The wanted places of a piece, counted from its start. */
static struct window wanted_of(const struct task *task, struct piece piece) {
    int64_t first = task->wanted.first - piece.begin, last = task->wanted.last - piece.begin;
    return (struct window){first > 0 ? first : 0, last < piece.count ? last : piece.count};
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c) {
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* Near the middle; or where all that is wanted lies on one side of that, a little beyond it. */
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
    struct window wanted = wanted_of(task, piece);
    if (wanted.last < piece.count / 2)
        return samples[wanted.last / step + MARGIN];
    return samples[wanted.first > piece.count / 2 ? wanted.first / step - MARGIN : MANY_SAMPLES / 2];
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
    struct window wanted = wanted_of(task, piece);
    return piece.count > 1 && wanted.first < wanted.last;
}

static bool fits_leaf(const struct task *task, struct piece piece) {
    return piece.count * task->size <= task->steps->leaf_bytes;
}

/* A leaf of any size sorts all of a piece, and so is kept for one that is mostly wanted. */
static bool needs_split(const struct task *task, struct piece piece) {
    struct window wanted = wanted_of(task, piece);
    bool wastes =
        task->steps->leaf_bytes == INT64_MAX && piece.count > FEW_WORDS && wanted.last - wanted.first < piece.count / 2;
    return is_wanted(task, piece) && piece.patience > 0 && (wastes || !fits_leaf(task, piece));
}

static void sort_piece(const struct task *task, struct piece piece) {
    while (needs_split(task, piece)) {
        struct piece upper = split(task, &piece);
        sort_piece(task, piece);
        piece = upper;
    }
    if (is_wanted(task, piece))
        (fits_leaf(task, piece) ? task->steps : &portable_sort_steps)
            ->leaf(task->size, start_of(task, piece, piece.in_spare), start_of(task, piece, !piece.in_spare),
                   start_of(task, piece, false), piece.count);
    else
        bring_home(task, piece);
}

static int64_t split_pieces(int64_t *closure, int64_t begin, int64_t end) {
    const struct task *task = (struct task *)closure;
    for (int64_t i = begin; i < end; i++) {
        struct piece *piece = &task->pieces[i];
        struct window wanted = wanted_of(task, *piece);
        /* Where the order is left open, threads must come to the same one as a single thread does. */
        bool splits = wanted.last - wanted.first == piece->count ? piece->count > FEW_WORDS : needs_split(task, *piece);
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

/* One split that threads share. Each chunk is split into the spare words, and its two parts are then copied home. */
struct shared_split {
    const struct task *task;
    struct piece piece;
    uint64_t pivot;
    int64_t chunks, below[MOST_CHUNKS + 1]; /* before each chunk */
};

static struct piece chunk_of(const struct shared_split *split, int64_t chunk) {
    int64_t length = split->piece.count / split->chunks, begin = chunk * length;
    return (struct piece){.begin = split->piece.begin + begin,
                          .count = chunk + 1 < split->chunks ? length : split->piece.count - begin};
}

static int64_t split_chunks(int64_t *closure, int64_t begin, int64_t end) {
    struct shared_split *split = (struct shared_split *)closure;
    const struct task *task = split->task;
    for (int64_t i = begin; i < end; i++) {
        struct piece chunk = chunk_of(split, i);
        split->below[i + 1] = task->steps->partition(task->size, start_of(task, chunk, false),
                                                     start_of(task, chunk, true), chunk.count, split->pivot);
    }
    return 0;
}

static int64_t collect_chunks(int64_t *closure, int64_t begin, int64_t end) {
    const struct shared_split *split = (struct shared_split *)closure;
    const struct task *task = split->task;
    for (int64_t i = begin; i < end; i++) {
        struct piece chunk = chunk_of(split, i);
        int64_t lower = split->below[i + 1] - split->below[i], size = task->size;
        int64_t higher_place = chunk.begin + split->below[split->chunks] - split->below[i];
        memcpy(start_of(task, split->piece, false) + split->below[i] * size, start_of(task, chunk, true),
               (size_t)(lower * size));
        memcpy(task->arrays[0] + higher_place * size, start_of(task, chunk, true) + lower * size,
               (size_t)((chunk.count - lower) * size));
    }
    return 0;
}

/* A selection has one piece to work on, so threads share each split of it while it is long. Returns what is left. */
static struct piece narrow_down(const struct sorter *sorter, const struct task *task, struct piece piece) {
    while (piece.count >= FEWEST_CHUNKS * CHUNK_WORDS) {
        struct window wanted = wanted_of(task, piece);
        if (wanted.last - wanted.first > piece.count / FEWEST_CHUNKS)
            break;
        struct shared_split split = {task, piece, choose_pivot(task, piece), piece.count / CHUNK_WORDS, {0}};
        split.chunks = split.chunks < MOST_CHUNKS ? split.chunks : MOST_CHUNKS;
        int64_t work = sorter->threads > 1 ? piece.count * 2 * task->size : 0;
        run_parallel(sorter->host, split_chunks, (int64_t *)&split, split.chunks, work, LAUNCH_UNITS);
        for (int64_t i = 0; i < split.chunks; i++)
            split.below[i + 1] += split.below[i];
        int64_t below = split.below[split.chunks];
        if (!below || (wanted.first < below && below < wanted.last) || piece.patience-- <= 0)
            break;
        run_parallel(sorter->host, collect_chunks, (int64_t *)&split, split.chunks, work, LAUNCH_UNITS);
        piece.begin += below <= wanted.first ? below : 0;
        piece.count = below <= wanted.first ? piece.count - below : below;
    }
    return piece;
}

static bool is_sorted(int size, const void *words, int64_t count) {
    int64_t i = 1;
    while (i < count && word_at(size, words, i - 1) <= word_at(size, words, i))
        i++;
    return i >= count;
}

void quicksort(const struct sorter *sorter, int size, void *words, void *spare, int64_t count, struct window wanted) {
    struct task task = {.steps = sorter->steps, .size = size, .arrays = {words, spare}, .wanted = wanted};
    struct piece whole = {.count = count, .patience = 2 * bit_length((uint64_t)count)};
    if (count >= MANY_WORDS && is_sorted(size, words, count))
        return;
    whole = narrow_down(sorter, &task, whole);
    if (sorter->threads > 1)
        sort_on_threads(sorter, task, whole);
    else
        sort_piece(&task, whole);
}
