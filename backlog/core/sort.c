// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "sort.h"

#include "vectors.h"

#define KEY_BITS 32
#define INSERTION_SORT_MAX 12
#define SECOND_RADIX_SORT_MIN 64
#define TIE_STRETCH 63

static bool before(const struct bl_rows* rows, uint64_t a, uint64_t b) {
    return bl_rows_compare(rows, a, b) < 0;
}

static void insertion_sort(const struct bl_rows* rows, uint64_t* order, size_t count) {
    for (size_t next = 1; next < count; next++) {
        const uint64_t word = order[next];
        size_t hole = next;

        for (; hole > 0 && before(rows, word, order[hole - 1]); hole--) {
            order[hole] = order[hole - 1];
        }
        order[hole] = word;
    }
}

/* Merges order[0, middle) with order[middle, end). */
static void merge(const struct bl_rows* rows, uint64_t* order, size_t middle, size_t end,
                  uint64_t* scratch) {
    size_t right = middle;

    if (!before(rows, order[middle], order[middle - 1])) {
        return;
    }
    __builtin_memcpy(scratch, order, middle * sizeof(*order));
    for (size_t left = 0, out = 0; left < middle; out++) {
        if (right < end && before(rows, order[right], scratch[left])) {
            order[out] = order[right++];
        } else {
            order[out] = scratch[left++];
        }
    }
}

static void merge_sort(const struct bl_rows* rows, uint64_t* order, size_t count,
                       uint64_t* scratch) {
    for (size_t at = 0; at < count; at += INSERTION_SORT_MAX) {
        insertion_sort(rows, order + at, bl_min(INSERTION_SORT_MAX, count - at));
    }
    for (size_t width = INSERTION_SORT_MAX; width < count; width *= 2) {
        for (size_t at = 0; at + width < count; at += 2 * width) {
            merge(rows, order + at, width, bl_min(2 * width, count - at), scratch);
        }
    }
}

/* Turns each digit's count into the place of its first word. */
static void place_buckets(uint32_t* buckets, uint32_t mask) {
    uint32_t total = 0;

    for (uint32_t digit = 0; digit <= mask; digit++) {
        const uint32_t size = buckets[digit];

        buckets[digit] = total;
        total += size;
    }
}

/* One digit of the keys, and its buckets. */
struct digit {
    uint32_t shift;
    uint32_t mask;
    uint32_t* buckets;
};

static uint32_t* bucket_of(struct digit digit, uint64_t word) {
    return &digit.buckets[word >> digit.shift & digit.mask];
}

static inline void count_some(struct digit digit, const uint64_t* words, size_t count) {
    uint32_t* buckets[BL_STRIDE];

    for (size_t index = 0; index < count; index++) {
        buckets[index] = bucket_of(digit, words[index]);
    }
    for (size_t index = 0; index < count; index++) {
        ++*buckets[index];
    }
}

static inline void scatter_some(struct digit digit, const uint64_t* words, size_t count,
                                uint64_t* out) {
    uint32_t* buckets[BL_STRIDE];
    uint32_t places[BL_STRIDE];

    for (size_t index = 0; index < count; index++) {
        buckets[index] = bucket_of(digit, words[index]);
    }
    for (size_t index = 0; index < count; index++) {
        places[index] = (*buckets[index])++;
    }
    for (size_t index = 0; index < count; index++) {
        out[places[index]] = words[index];
    }
}

static void sort_by_digit(struct digit digit, const uint64_t* in, size_t count, uint64_t* out) {
    const size_t whole = count - count % BL_STRIDE;

    __builtin_memset(digit.buckets, 0, ((size_t)digit.mask + 1) * sizeof(*digit.buckets));
    for (size_t index = 0; index < whole; index += BL_STRIDE) {
        count_some(digit, in + index, BL_STRIDE);
    }
    count_some(digit, in + whole, count - whole);
    place_buckets(digit.buckets, digit.mask);
    for (size_t index = 0; index < whole; index += BL_STRIDE) {
        scatter_some(digit, in + index, BL_STRIDE, out);
    }
    scatter_some(digit, in + whole, count - whole, out);
}

static void radix_sort(uint64_t* order, uint32_t count, uint32_t key_bits, uint64_t* scratch) {
    /* Buckets that far outnumber the records would cost more than the pass that they save. */
    const uint32_t digit_bits_max = (uint32_t)bl_min(bl_bit_width(count), BL_SORT_DIGIT_BITS);
    const uint32_t passes = (key_bits + digit_bits_max - 1) / digit_bits_max;
    const uint32_t digit_bits = (key_bits + passes - 1) / passes;
    struct digit digit = {KEY_BITS, (1U << digit_bits) - 1, (uint32_t*)(scratch + count)};
    uint64_t* in = order;
    uint64_t* out = scratch;

    for (; digit.shift < KEY_BITS + key_bits; digit.shift += digit_bits) {
        uint64_t* filled = out;

        sort_by_digit(digit, in, count, out);
        out = in;
        in = filled;
    }
    if (in != order) {
        __builtin_memcpy(order, in, count * sizeof(*order));
    }
}

/* Whether any two neighbours have one key. It has no branch, so it can use vector instructions. */
static bool has_ties(const uint64_t* order, uint32_t count) {
    uint64_t ties = 0;

    for (size_t rank = 0; rank + 1 < count; rank++) {
        ties |= ((order[rank] ^ order[rank + 1]) >> KEY_BITS) - 1;
    }
    return ties >> 63;
}

/* Returns how many bits of the keys need sorting: none if the starts already ascend. */
static uint32_t make_keys(const struct bl_rows* rows, uint32_t count, uint64_t* order,
                          struct bl_keys* keys) {
    const uint64_t* starts = rows->starts;
    struct bl_spread spread;
    size_t ascending = 1;
    uint32_t width;
    uint32_t shift;

    if (rows->start_step != 1) {
        for (size_t index = 0; index < count; index++) {
            order[index] = rows->starts[index * rows->start_step];
        }
        starts = order;
    }
    while (ascending < count && starts[ascending - 1] <= starts[ascending]) {
        ascending++;
    }
    spread = bl_spread_of(starts, count);
    width = bl_bit_width(spread.high - spread.low);
    shift = spread.differing ? bl_trailing_zeros(spread.differing) : 0;
    keys->exact = width - shift <= KEY_BITS;
    if (!keys->exact) {
        shift = width - KEY_BITS;
    }
    keys->low = spread.low;
    keys->shift = shift;
    for (size_t index = 0; index < count; index++) {
        order[index] = (starts[index] - spread.low) >> shift << KEY_BITS | index;
    }
    return ascending == count ? 0 : width - shift;
}

static uint32_t end_of_tie(const uint64_t* order, uint32_t first, uint32_t count) {
    uint32_t end = first + 1;

    while (end < count && (order[first] ^ order[end]) >> KEY_BITS == 0) {
        end++;
    }
    return end;
}

/* Sorts large ties by the bits that inexact keys left out. Those become their keys. */
static void sort_by_low_bits(const struct bl_rows* rows, struct bl_keys keys, uint64_t* order,
                             uint32_t count, uint64_t* scratch) {
    for (uint32_t first = 0, end; first < count; first = end) {
        end = end_of_tie(order, first, count);
        if (end - first < SECOND_RADIX_SORT_MIN) {
            continue;
        }
        for (uint32_t rank = first; rank < end; rank++) {
            const uint32_t index = (uint32_t)order[rank];
            const uint64_t start = rows->starts[index * rows->start_step] - keys.low;

            order[rank] = start << (64 - keys.shift) >> (KEY_BITS - keys.shift) | index;
        }
        radix_sort(order + first, end - first, keys.shift, scratch);
    }
}

static void prefetch_row(const struct bl_rows* rows, uint64_t word) {
    const uint64_t* row = rows->words + (uint32_t)word * rows->row_step;

    __builtin_prefetch(row);
    __builtin_prefetch(row + rows->row_step - 1);
}

/* Lists a stretch's ties with no branch, so that their records are on the way before they are met.
 */
static void sort_ties(const struct bl_rows* rows, uint64_t* order, uint32_t count,
                      uint64_t* scratch) {
    uint32_t end = 0;

    for (uint32_t base = 0; base + 1 < count; base += TIE_STRETCH) {
        const uint32_t ranks = (uint32_t)bl_min(TIE_STRETCH, count - 1 - base);
        uint64_t tied = 0;

        for (uint64_t rank = 0; rank < ranks; rank++) {
            tied |= (uint64_t)((order[base + rank] ^ order[base + rank + 1]) >> KEY_BITS == 0)
                    << rank;
        }
        for (uint64_t left = rows->places ? tied | tied << 1 : 0; left; left &= left - 1) {
            prefetch_row(rows, order[base + bl_trailing_zeros(left)]);
        }
        for (tied &= ~(tied << 1); tied; tied &= tied - 1) {
            const uint32_t first = base + bl_trailing_zeros(tied);

            if (first >= end) {
                end = end_of_tie(order, first, count);
                merge_sort(rows, order + first, end - first, scratch);
            }
        }
    }
}

BL_HOT struct bl_keys bl_sort(const struct bl_rows* rows, uint32_t count, uint64_t* order,
                              uint64_t* scratch) {
    struct bl_keys keys = {.ties = true};
    uint32_t key_bits;

    if (count <= INSERTION_SORT_MAX) {
        for (uint32_t index = 0; index < count; index++) {
            order[index] = index;
        }
        insertion_sort(rows, order, count);
        return keys;
    }
    key_bits = make_keys(rows, count, order, &keys);
    if (key_bits) {
        radix_sort(order, count, key_bits, scratch);
    }
    if (key_bits && !keys.exact) {
        sort_by_low_bits(rows, keys, order, count, scratch);
    }
    keys.ties = has_ties(order, count);
    if (keys.ties) {
        sort_ties(rows, order, count, scratch);
    }
    return keys;
}
