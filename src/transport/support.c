#include "transport/support.h"

#include "base/numeric.h"
#include "base/sort.h"

/* Of a step from the lower edge, and from the upper one, into the support. */
static const double inward[2] = {1, -1};

fdiv_support fdiv_support_of(const fdiv_table *table, size_t column)
{
    fdiv_support support = {{INFINITY, -INFINITY}, {false, false}};
    for (size_t row = 0; row < table->rows; row++) {
        double value = fdiv_value(table->values[column], row);
        for (int end = 0; end < 2; end++)
            if (inward[end] * value <= inward[end] * support.edges[end]) {
                support.is_atom[end] = value == support.edges[end];
                support.edges[end] = value;
            }
    }
    return support;
}

/* The values that a reflection could pass share out the reflected values, in their own order. */
static fdiv_status reflect(fdiv_job *job, double edge, double sign, float *values, size_t count)
{
    double overshoot = 0;
    for (size_t i = 0; i < count; i++)
        if (sign * (edge - values[i]) > overshoot)
            overshoot = sign * (edge - values[i]);
    if (overshoot == 0)
        return FDIV_OK;
    double *depths = FDIV_NEW(job, double, count), *reflected = FDIV_NEW(job, double, count);
    uint32_t *near = FDIV_NEW(job, uint32_t, count);
    size_t near_count = 0;
    for (size_t i = 0; i < count; i++)
        if ((depths[i] = sign * (values[i] - edge)) < overshoot) {
            reflected[near_count] = fabs(depths[i]);
            near[near_count++] = (uint32_t)i;
        }
    FDIV_TRY(fdiv_sort_by_key(job, depths, near, near_count));
    FDIV_TRY(fdiv_sort_in_job(job, reflected, near_count, depths));
    for (size_t k = 0; k < near_count; k++)
        values[near[k]] = (float)(edge + sign * reflected[k]);
    return FDIV_OK;
}

fdiv_status fdiv_support_reflect(fdiv_job *job, const fdiv_support *support,
                                 const fdiv_column_map *map, float *values, size_t count)
{
    for (int end = 0; end < 2; end++) {
        double edge = (support->edges[end] - map->centre) * map->scale;
        fdiv_arena mark = job->arena;
        FDIV_TRY(support->is_atom[end] ? FDIV_OK : reflect(job, edge, inward[end], values, count));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return fdiv_advance(job, 0);
}
