#include "bins/categories.h"

#include "base/numeric.h"
#include "base/sort.h"

fdiv_status fdiv_commonest_first(fdiv_job *job, const fdiv_column *column, uint32_t **order)
{
    size_t labels = column->label_count;
    size_t most_rows = ((size_t)1 << 53) / (labels + 1) - 1; /* a key must be exact */
    double *keys = FDIV_NEW(job, double, 2 * labels);
    *order = FDIV_NEW(job, uint32_t, labels);
    for (size_t label = 0; label < labels; label++) {
        size_t rows = column->counts[FDIV_P][label] + column->counts[FDIV_Q][label];
        keys[label] = (double)((most_rows - fdiv_min(rows, most_rows)) * labels + label);
    }
    FDIV_TRY(fdiv_sort_in_job(job, keys, labels, keys + labels));
    for (size_t rank = 0; rank < labels; rank++)
        (*order)[rank] = (uint32_t)((size_t)keys[rank] % labels);
    return FDIV_OK;
}

fdiv_status fdiv_bins_of_commonest(fdiv_job *job, const fdiv_column *column, size_t most,
                                   fdiv_bins *bins)
{
    size_t labels = column->label_count, kept = fdiv_min(labels, most - 1);
    size_t own = kept == labels ? labels : kept * 3 / 4;
    uint32_t *order = NULL;
    uint16_t *of_code = FDIV_NEW(job, uint16_t, labels);
    *bins = (fdiv_bins){
        .count = kept + 1, .is_atom = FDIV_NEW(job, uint8_t, kept + 1), .of_code = of_code};
    FDIV_TRY(fdiv_commonest_first(job, column, &order));
    for (size_t rank = 0; rank < labels; rank++)
        of_code[order[rank]] =
            (uint16_t)(rank < own ? rank : own + (rank - own) * (kept - own) / (labels - own));
    memset(bins->is_atom, true, own);
    return FDIV_OK;
}
