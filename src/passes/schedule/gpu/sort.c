/* Stable sorts. Each word of the keys takes a radix sort: for each byte a histogram, a scan of it, and a scatter. In
 * short rows, each key counts those that come before it instead. */
#include "passes/schedule/gpu/gpu.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, TILE = 2048, SHORT_ROW = 256, FEW_KEYS = 2048 };

/* Both buffers have two halves. A pass moves from one to the other, and the last leaves all in the first. */
struct sorter {
    struct gpu *gpu;
    const struct keys *keys;
    struct sorted sorted;
    struct expr *total, *tiles;
};

static struct expr *slot_of(const struct sorter *sorter, struct expr *half, struct expr *row, struct expr *place) {
    return expr_add(expr_multiply(half, sorter->total), expr_add(expr_multiply(row, sorter->keys->length), place));
}

static void add_move(const struct sorter *sorter, struct nest *nest, struct expr *from, struct expr *to) {
    add_item_store(nest, sorter->sorted.words, to, item(sorter->sorted.words, from));
    add_item_store(nest, sorter->sorted.places, to, item(sorter->sorted.places, from));
}

/* Puts one word of each key into a half, in the order that the words before it have left. */
static void fetch_words(const struct sorter *sorter, int word, struct expr *half) {
    const struct keys *keys = sorter->keys;
    struct nest nest = empty_nest(half->pool);
    struct expr *row = add_loop(&nest, keys->rows), *at = add_loop(&nest, keys->length), *place = at;
    if (word)
        place = expr_checked(item(sorter->sorted.places, slot_of(sorter, expr_int(half->pool, 0), row, at)),
                             keys->length, false);
    struct expr *value = substitute_in(keys->words[word], (struct exprs){2, (struct expr *[]){keys->row, keys->place}},
                                       (struct exprs){2, (struct expr *[]){row, place}});
    add_item_store(&nest, sorter->sorted.words, slot_of(sorter, half, row, at), value);
    add_item_store(&nest, sorter->sorted.places, slot_of(sorter, half, row, at), place);
    launch_points(sorter->gpu, nest);
}

static void sort_by_counting(const struct sorter *sorter) {
    struct pool *pool = sorter->gpu->pool;
    struct nest nest = empty_nest(pool);
    struct expr *zero = expr_int(pool, 0), *one = expr_int(pool, 1), *length = sorter->keys->length;
    struct expr *row = add_loop(&nest, sorter->keys->rows), *place = add_loop(&nest, length),
                *other = fresh_variable(length);
    struct expr *from = slot_of(sorter, one, row, place), *own = item(sorter->sorted.words, from);
    struct expr *theirs = item(sorter->sorted.words, slot_of(sorter, one, row, other)),
                *count = expr_carried(pool, LX_U32);
    struct expr *before = expr_select(expr_less(other, place), expr_less_equal(theirs, own), expr_less(theirs, own));
    struct expr *rank = expr_reduce(ORDER_SEQUENTIAL, other, zero, length, count, expr_cast(zero, LX_U32),
                                    combined(OP_ADD, count, before));
    add_move(sorter, &nest, from, slot_of(sorter, zero, row, expr_cast(rank, LX_I64)));
    nest.pinned = true;
    launch_points(sorter->gpu, nest);
}

/* A warp goes through a tile of one row in order, with a counter for each digit. */
struct pass {
    const struct sorter *sorter;
    struct expr *shift, *half;
    struct buffer *counts, *ends; /* by row, then digit, then tile */
    struct team team;
    struct expr *row, *tile, *first_counter;
    struct buffer *counters;
};

static struct expr *table_place(const struct pass *pass, struct expr *digit) {
    return expr_add(expr_multiply(expr_add(expr_scale(pass->row, DIGITS), digit), pass->sorter->tiles), pass->tile);
}

static struct team each_digit(const struct pass *pass, struct expr **digit) {
    struct pool *pool = pass->team.gpu->pool;
    struct expr *run = fresh_variable(expr_int(pool, DIGITS / WARP));
    *digit = expr_add(expr_scale(run, WARP), pass->team.lane);
    return team_loop(pass->team, run, expr_int(pool, 0), extent_of(run));
}

static void start_tiles(struct pass *pass, bool scatters) {
    const struct sorter *sorter = pass->sorter;
    struct expr *count = expr_multiply(sorter->keys->rows, sorter->tiles), *digit;
    pass->team = team_start(sorter->gpu, count, WARP, sorter->total);
    pass->row = let_index(&pass->team, expr_quotient(pass->team.number, sorter->tiles), sorter->keys->rows);
    pass->tile = let_index(&pass->team, expr_remainder(pass->team.number, sorter->tiles), sorter->tiles);
    pass->counters =
        gpu_buffer(sorter->gpu, BUFFER_SHARED, pass->counts->type, expr_int(sorter->gpu->pool, BLOCK_WARPS * DIGITS));
    pass->first_counter = expr_scale(divided(pass->team.kernel->thread, WARP), DIGITS);
    struct team team = each_digit(pass, &digit);
    struct expr *place = table_place(pass, digit), *start = expr_int(count->pool, 0);
    if (scatters)
        start = combined(OP_SUBTRACT, item(pass->ends, place), item(pass->counts, place));
    store_item(&team, pass->counters, expr_add(pass->first_counter, digit), start);
    team_barrier(&pass->team);
}

static void walk_tile(const struct pass *pass, bool scatters) {
    const struct sorter *sorter = pass->sorter;
    struct pool *pool = sorter->gpu->pool;
    struct expr *run = fresh_variable(expr_int(pool, TILE / WARP)), *length = sorter->keys->length;
    struct expr *begin = expr_scale(pass->tile, TILE), *runs = divided_up(expr_subtract(length, begin), WARP);
    struct team team = team_loop(pass->team, run, expr_int(pool, 0), expr_min(runs, extent_of(run)));
    struct expr *place = expr_add(begin, expr_add(expr_scale(run, WARP), team.lane)),
                *inside = expr_less(place, length);
    struct expr *from = slot_of(sorter, pass->half, pass->row, expr_min(place, expr_offset(length, -1)));
    struct expr *shifted = combined(OP_SHIFT_RIGHT, item(sorter->sorted.words, from), pass->shift);
    struct expr *digit = expr_cast(expr_cast(shifted, LX_U8), LX_I64);
    struct expr *alike =
        warp_bits(&team, WARP_MATCH, expr_cast(expr_select(inside, digit, expr_int(pool, DIGITS)), LX_U32));
    struct expr *lower =
        with_number(OP_SUBTRACT, combined(OP_SHIFT_LEFT, expr_constant(pool, LX_U32, 1), team.lane), 1);
    struct expr *rank = bit_count(combined(OP_AND, alike, lower)), *counter = expr_add(pass->first_counter, digit);
    struct expr *start = expr_cast(read_shared(&team, pass->counters, counter), LX_I64);
    team_barrier(&team);
    struct team leader = team_if(team, expr_and(inside, is_zero(rank)));
    store_item(&leader, pass->counters, counter, expr_add(start, bit_count(alike)));
    team_barrier(&team);
    if (!scatters)
        return;
    struct nest move = empty_nest(pool);
    move.condition = inside;
    add_move(sorter, &move, from,
             slot_of(sorter, expr_subtract(expr_int(pool, 1), pass->half), pass->row, expr_add(start, rank)));
    add_points(&team, &move, 1);
}

static void count_digits(struct pass pass) {
    struct expr *digit;
    start_tiles(&pass, false);
    walk_tile(&pass, false);
    struct team team = each_digit(&pass, &digit);
    store_item(&team, pass.counts, table_place(&pass, digit),
               read_shared(&team, pass.counters, expr_add(pass.first_counter, digit)));
    team_launch(&team);
}

static void scan_counts(const struct pass *pass) {
    struct pool *pool = pass->shift->pool;
    struct nest nest = empty_nest(pool);
    struct expr *length = expr_scale(pass->sorter->tiles, DIGITS), *row = add_loop(&nest, pass->sorter->keys->rows);
    struct expr *variable = add_loop(&nest, length), *place = expr_add(expr_multiply(row, length), variable);
    struct expr *sum = expr_carried(pool, pass->counts->type), *zero = expr_int(pool, 0);
    nest.loops.items[nest.loops.count - 1].ordered = nest.pinned = true;
    nest.condition = NULL; /* with no rows, no pass is made */
    add_item_store(&nest, pass->ends, place,
                   expr_reduce(ORDER_RUNNING, variable, zero, length, sum, expr_cast(zero, sum->type),
                               combined(OP_ADD, sum, item(pass->counts, place))));
    launch_scan(pass->sorter->gpu, nest);
}

static void sort_by_digits(const struct sorter *sorter, struct expr *passes) {
    struct gpu *gpu = sorter->gpu;
    struct expr *entries = expr_scale(expr_multiply(sorter->keys->rows, sorter->tiles), DIGITS);
    struct expr *number = fresh_variable(expr_int(gpu->pool, 64 / DIGIT_BITS));
    struct pass pass = {sorter, expr_scale(number, DIGIT_BITS), .half = modulo(expr_add(passes, number), 2)};
    pass.counts = gpu_scratch(gpu, sorter->sorted.places->type, entries, "a sort's counts of digits");
    pass.ends = gpu_scratch(gpu, sorter->sorted.places->type, entries, "the running sum of a sort's counts");
    struct statement loop = {STATEMENT_LOOP, number, .begin = expr_int(gpu->pool, 0), .end = passes, .lanes = 1};
    loop.may_be_empty = true;
    PUSH(gpu->arena, gpu->program->counters, number);
    gpu->block = &host_add(gpu, loop)->body;
    count_digits(pass);
    scan_counts(&pass);
    start_tiles(&pass, true);
    walk_tile(&pass, true);
    team_launch(&pass.team);
}

struct sorted sort_keys(struct gpu *gpu, const struct keys *keys) {
    struct sorter sorter = {gpu, keys, .total = expr_multiply(keys->rows, keys->length),
                            .tiles = divided_up(keys->length, TILE)};
    lx_type word = LX_U32, place = is_value(is_at_most(gpu, keys->length, UINT32_MAX), true) ? LX_U32 : LX_I64;
    for (int i = 0; i < keys->count; i++)
        word = is_value(is_at_most(gpu, keys->bits[i], 32), true) ? word : LX_U64;
    sorter.sorted.places = gpu_scratch(gpu, place, expr_scale(sorter.total, 2), "the order of a sort");
    sorter.sorted.words = gpu_scratch(gpu, word, expr_scale(sorter.total, 2), "the keys of a sort, as words");
    struct block *outer = gpu->block;
    struct expr *is_short = expr_or(is_at_most(gpu, keys->length, SHORT_ROW), is_at_most(gpu, sorter.total, FEW_KEYS));
    if (gpu->speculation->plan->force_threads)
        is_short = is_zero(sorter.total);
    for (int i = 0; i < keys->count; i++) {
        struct expr *passes = divided_up(keys->bits[i], DIGIT_BITS);
        int kept = gpu->scratch.count;
        fetch_words(&sorter, i, expr_select(is_short, expr_int(gpu->pool, 1), modulo(passes, 2)));
        if (branch(gpu, outer, is_short))
            sort_by_counting(&sorter);
        if (branch(gpu, outer, expr_not(is_short)))
            sort_by_digits(&sorter, passes);
        gpu->block = outer;
        release_scratch(gpu, kept);
    }
    return sorter.sorted;
}

static void add_word(struct keys *keys, struct expr *word, int bits) {
    keys->words[keys->count] = expr_cast(word, LX_U64);
    keys->bits[keys->count++] = expr_int(word->pool, bits);
}

/* Flipping a float's sign, and a negative one's other bits too, gives its order. Both zeros are one key. */
static void add_float(struct keys *keys, struct expr *value) {
    lx_type wide = is_narrow_float(value->type) ? LX_F32 : value->type, word = integer_type(types[wide].size, false);
    int width = 8 * types[wide].size, unused = types[wide].fraction_bits - types[value->type].fraction_bits;
    value = expr_cast(value, wide);
    struct expr *none = expr_constant(value->pool, word, 0), *all = expr_apply(OP_NOT, word, none, NULL, NULL);
    struct expr *bits = expr_select(is_zero(value), none, expr_apply(OP_BITCAST, word, value, NULL, NULL));
    struct expr *sign = with_number(OP_SHIFT_LEFT, all, width - 1);
    struct expr *rank = combined(OP_XOR, bits, expr_select(expr_less(bits, sign), sign, all));
    add_word(keys, with_number(OP_SHIFT_RIGHT, expr_select(expr_is_nan(value), all, rank), unused), width - unused);
}

static void add_key(struct keys *keys, struct expr *value) {
    int size = types[value->type].size;
    if (is_complex(value->type)) {
        struct expr *real = expr_apply(OP_REAL, part_type(value->type), value, NULL, NULL);
        struct expr *imaginary = expr_apply(OP_IMAG, real->type, value, NULL, NULL);
        add_float(keys, imaginary);
        add_float(keys, real);
        add_word(
            keys,
            expr_add(expr_scale(expr_cast(expr_is_nan(real), LX_I64), 2), expr_cast(expr_is_nan(imaginary), LX_I64)),
            2);
    } else if (is_float(value->type)) {
        add_float(keys, value);
    } else {
        int64_t sign = is_signed(value->type) ? (int64_t)((uint64_t)1 << (8 * size - 1)) : 0;
        add_word(keys, with_number(OP_XOR, expr_cast(value, integer_type(size, false)), sign), 8 * size);
    }
}

void launch_sort(struct gpu *gpu, const struct statement *sort) {
    struct expr *rows = sort->values.items[0], *length = sort->values.items[1], *limit = sort->values.items[2];
    struct keys keys = {rows, length, fresh_variable(rows), .place = fresh_variable(length)};
    add_key(&keys, item(sort->source, expr_add(expr_multiply(keys.row, length), keys.place)));
    struct sorted sorted = sort_keys(gpu, &keys);
    struct nest nest = empty_nest(gpu->pool);
    struct expr *row = add_loop(&nest, rows), *at = add_loop(&nest, limit), *first = expr_multiply(row, length);
    struct expr *place = expr_cast(item(sorted.places, expr_add(first, at)), LX_I64);
    add_item_store(&nest, sort->buffer, expr_add(expr_multiply(row, limit), at),
                   sort->number & SORT_POSITIONS ? place : item(sort->source, expr_add(first, place)));
    launch_points(gpu, nest);
}
