/* A companion on arrays that are ready, as parprim and each of its peers are given it. */
#pragma once

#include "work.h"

namespace bench
{

enum class Companion : uint8_t {
    fill,
    sequence,
    gather,
    scatter,
    count_if,
    copy_if,
    unique,
    reduce_by_key,
    lower_bound,
    upper_bound,
    argmin,
    argmax,
    dot
};

/* Indices are I32, a test is `stencil < limit`, and a reduction is a sum. */
struct CompanionWork {
    const Target *target = nullptr;
    Companion op = Companion::fill;
    int64_t n = 0;

    Array keys;   /* also indices, a stencil, needles, an argmin's items and a dot's x */
    Array values; /* also what is searched, and a dot's y */
    int64_t n_sorted = 0;
    int limit = 0;
    Array out_keys, out;

    /* A single value in host memory: a fill's input, or a count, a position or a dot product. */
    void *single = nullptr;

    int64_t *count() const { return static_cast<int64_t *>(single); }
    bool runs_on(parprim_backend backend) const { return target->backend == backend; }
};

} // namespace bench
