#include "ratio/features.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "features/pca.h"
#include "kernels/product.h"

static const double raw_limit = 1e4;

struct fdiv_column_features {
    size_t number;    /* its place among the numbers, or among the codes */
    size_t indicator; /* the place of its first indicator */
    fdiv_taming taming;
    bool has_atom, has_codes;
    double atom;
    size_t radix;  /* its labels, and one for a missing value */
    size_t radius; /* which one it counts towards */
};
typedef struct fdiv_column_features column_features;

/* ---- Mapping ------------------------------------------------------------------------------- */

/* An encoding of one column, to go with a table of one column. */
static fdiv_encoding alone(const fdiv_features *features, size_t column, fdiv_column_encoding *fit)
{
    *fit = features->encoding.column[column];
    fit->first = 0;
    fdiv_encoding encoding = features->encoding;
    encoding.columns = 1;
    encoding.features = fit->slots + fit->flags_missing;
    encoding.column = fit;
    return encoding;
}

/* Robustly scaled values, then an indicator of the missing ones if the column has any. */
static void read_numbers(const fdiv_features *features, const fdiv_table *table, size_t column,
                         fdiv_rows rows, double values[2 * FDIV_TILE])
{
    fdiv_column_encoding fit;
    fdiv_encoding encoding = alone(features, column, &fit);
    fdiv_encode_double(&encoding, &(fdiv_table){.values = table->values + column}, rows, values,
                       FDIV_TILE);
}

static double raw(const fdiv_taming *taming, double x)
{
    return taming->scale > 0
               ? fdiv_clamp((x - taming->centre) * taming->scale, -raw_limit, raw_limit)
               : fdiv_tame(taming, x);
}

static void map_number(const fdiv_features *features, const fdiv_table *table, size_t j,
                       fdiv_rows rows, float *out, size_t pitch)
{
    const fdiv_layout *layout = &features->layout;
    const column_features *column = &features->columns[j];
    const fdiv_taming *taming = &column->taming;
    double x[2 * FDIV_TILE];
    read_numbers(features, table, j, rows, x);
    float *tamed = out + column->number * pitch;
    for (size_t i = 0; i < rows.count; i++)
        tamed[i] = fdiv_tame(taming, x[i]);
    float *indicator = out + (layout->indicators.first + column->indicator) * pitch;
    for (size_t i = 0; column->has_atom && i < rows.count; i++)
        indicator[i] = x[i] == column->atom ? (float)features->encoding.mark : 0;
    indicator += column->has_atom * pitch;
    for (size_t i = 0; features->encoding.column[j].flags_missing && i < rows.count; i++)
        indicator[i] = (float)x[FDIV_TILE + i];
    for (size_t i = 0; layout->raw.count && i < rows.count; i++)
        out[(layout->raw.first + column->number) * pitch + i] = (float)raw(taming, x[i]);
    float *radius = out + (layout->radii.first + column->radius) * pitch;
    bool as_tamed = taming->is_skewed || !taming->knots;
    for (size_t i = 0; layout->radii.count && i < rows.count; i++)
        radius[i] += as_tamed ? tamed[i] * tamed[i] : (float)fdiv_square(raw(taming, x[i]));
}

static void map_category(const fdiv_features *features, const fdiv_table *table, size_t j,
                         fdiv_rows rows, float *out, size_t pitch)
{
    const fdiv_layout *layout = &features->layout;
    const column_features *column = &features->columns[j];
    fdiv_column_encoding fit;
    fdiv_encoding encoding = alone(features, j, &fit);
    fdiv_encode(&encoding, &(fdiv_table){.values = table->values + j}, rows,
                out + (layout->indicators.first + column->indicator) * pitch, pitch);
    float *codes = out + layout->codes.first * pitch;
    for (size_t i = 0; layout->codes.count && i < rows.count; i++) {
        double label = fdiv_value(table->values[j], fdiv_row_of(rows, i));
        uint64_t code = isnan(label) ? 0 : (uint64_t)label + 1;
        if (column->has_codes)
            codes[column->number * pitch + i] = (float)(code % layout->code_limits[column->number]);
        if (features->layout.has_cells) {
            float *cell = codes + (layout->codes.count - 1) * pitch + i;
            *cell = (float)(((uint64_t)*cell * column->radix + code) %
                            layout->code_limits[layout->codes.count - 1]);
        }
    }
}

/* All but the principal components, and with the radii still as sums of squares. */
static void map_columns(const fdiv_features *features, const fdiv_table *table, fdiv_rows rows,
                        float *out, size_t pitch)
{
    fdiv_span radii = features->layout.radii;
    for (size_t r = 0; r < radii.count; r++)
        memset(out + (radii.first + r) * pitch, 0, rows.count * sizeof *out);
    if (features->layout.has_cells)
        memset(out + (features->layout.count - 1) * pitch, 0, rows.count * sizeof *out);
    for (size_t j = 0; j < features->encoding.columns; j++)
        (features->encoding.column[j].slot_of ? map_category : map_number)(features, table, j, rows,
                                                                           out, pitch);
}

void fdiv_features_map(const fdiv_features *features, fdiv_isa isa, const fdiv_table *table,
                       fdiv_rows rows, float *out, size_t pitch)
{
    const fdiv_layout *layout = &features->layout;
    map_columns(features, table, rows, out, pitch);
    for (size_t r = 0; r < layout->radii.count; r++) {
        float *radius = out + (layout->radii.first + r) * pitch;
        for (size_t i = 0; i < rows.count; i++)
            radius[i] = fdiv_tame(&features->radii[r], radius[i]);
    }
    float *components = out + layout->principal.first * pitch;
    fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){
        layout->principal.count, layout->numbers.count, fdiv_round_up(rows.count, FDIV_MAX_LANES),
        features->axes, layout->numbers.count, 1, out, pitch, components, pitch});
    for (size_t k = 0; k < layout->principal.count; k++, components += pitch)
        for (size_t i = 0; i < rows.count; i++)
            components[i] = (float)fdiv_clamp(components[i] - features->axis_centres[k],
                                              -FDIV_TAMED_LIMIT, FDIV_TAMED_LIMIT);
}

/* ---- Fitting ------------------------------------------------------------------------------- */

static fdiv_rows some_of(fdiv_rows rows, size_t first)
{
    return (fdiv_rows){rows.picks, rows.first + first, fdiv_min(rows.count - first, FDIV_TILE)};
}

/* A value far commoner than any other, such as the zero of an amount, is a case of its own. */
static void find_atom(fdiv_sorted probe, column_features *column)
{
    size_t longest = 0, second = 0, distinct = 0;
    for (size_t first = 0, end = 0; first < probe.count; first = end, distinct++) {
        while (end < probe.count && probe.values[end] == probe.values[first])
            end++;
        second = fdiv_max(second, fdiv_min(longest, end - first));
        if (end - first > longest) {
            longest = end - first;
            column->atom = probe.values[first];
        }
    }
    column->has_atom = distinct > 4 && longest > 4 * second && longest * 40 > probe.count;
}

/* `room` holds twice as many numbers as there are rows. */
static fdiv_sorted probe_number(const fdiv_features *features, const fdiv_pair *pair, size_t j,
                                const fdiv_rows *rows, double *room)
{
    fdiv_sorted probe = {room, 0};
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t first = 0; first < rows[side].count; first += FDIV_TILE) {
            double x[2 * FDIV_TILE] = {0};
            fdiv_rows some = some_of(rows[side], first);
            read_numbers(features, &pair->side[side], j, some, x);
            for (size_t i = 0; i < some.count; i++)
                if (x[FDIV_TILE + i] == 0)
                    room[probe.count++] = x[i];
        }
    fdiv_sort(room, probe.count, room + probe.count);
    return probe;
}

static fdiv_status fit_numbers(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                               size_t split, double *room, fdiv_features *features)
{
    fdiv_layout *layout = &features->layout;
    size_t in_radius[2] = {0};
    bool any_ranked = false;
    for (size_t j = 0; j < pair->width; j++) {
        column_features *column = &features->columns[j];
        if (pair->columns[j].labels)
            continue;
        fdiv_sorted probe = probe_number(features, pair, j, rows, room);
        FDIV_TRY(fdiv_taming_fit(job, &job->arena, probe, split > 0, &column->taming));
        find_atom(probe, column);
        column->number = layout->numbers.count++;
        column->indicator = layout->indicators.count;
        layout->indicators.count += column->has_atom + features->encoding.column[j].flags_missing;
        column->radius = split > 0 && j >= split;
        in_radius[column->radius]++;
        any_ranked |= column->taming.knots != NULL;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    layout->radii.count = split == 0 ? in_radius[0] > 1 : in_radius[0] && in_radius[1] ? 2 : 0;
    if (any_ranked && layout->numbers.count <= FDIV_FEW_NUMBERS)
        layout->raw.count = layout->numbers.count;
    return FDIV_OK;
}

/* Codes wrap around at a prime, in the rare case that they are too many. */
static void fit_categories(const fdiv_pair *pair, fdiv_features *features)
{
    const size_t most_codes = 262139;
    fdiv_layout *layout = &features->layout;
    size_t categories = 0, cells = 1;
    for (size_t j = 0; j < pair->width; j++) {
        column_features *column = &features->columns[j];
        const fdiv_column_encoding *fit = &features->encoding.column[j];
        if (!pair->columns[j].labels)
            continue;
        column->indicator = layout->indicators.count;
        layout->indicators.count += fit->slots + fit->flags_missing;
        column->radix = pair->columns[j].label_count + 1;
        column->has_codes = pair->columns[j].label_count > FDIV_MOST_SLOTS;
        column->number = layout->codes.count;
        if (column->has_codes)
            layout->code_limits[layout->codes.count++] = fdiv_min(column->radix, most_codes);
        cells = fdiv_min(cells * column->radix, most_codes);
        categories++;
    }
    features->layout.has_cells = categories > 1 && (categories <= 3 || cells < most_codes);
    if (features->layout.has_cells)
        layout->code_limits[layout->codes.count++] = cells;
}

static void place_groups(fdiv_layout *layout)
{
    fdiv_span *groups[] = {&layout->numbers,   &layout->indicators, &layout->radii,
                           &layout->principal, &layout->raw,        &layout->codes};
    layout->count = 0;
    for (size_t g = 0; g < FDIV_COUNT(groups); g++) {
        groups[g]->first = layout->count;
        layout->count += groups[g]->count;
    }
    layout->inputs = layout->raw.first;
}

/* Maps the rows for a look at their radii and principal components. */
static fdiv_status fit_summaries(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                 double *room, fdiv_arena *kept, fdiv_features *features)
{
    fdiv_layout *layout = &features->layout;
    size_t pitch = fdiv_round_up(rows[FDIV_P].count + rows[FDIV_Q].count, FDIV_MAX_LANES),
           count = 0;
    float *sample = fdiv_allocate(job, layout->count, pitch * sizeof(float));
    if (!sample)
        return FDIV_NO_MEMORY;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t first = 0; first < rows[side].count; first += FDIV_TILE) {
            fdiv_rows some = some_of(rows[side], first);
            map_columns(features, &pair->side[side], some, sample + count, pitch);
            count += some.count;
            FDIV_TRY(fdiv_advance(job, 0));
        }
    for (size_t r = 0; r < layout->radii.count; r++) {
        for (size_t i = 0; i < count; i++)
            room[i] = sample[(layout->radii.first + r) * pitch + i];
        fdiv_sort(room, count, room + count);
        FDIV_TRY(fdiv_taming_fit(job, kept, (fdiv_sorted){room, count}, true, &features->radii[r]));
    }
    if (!features->axes)
        return FDIV_OK;
    fdiv_axes axes = {features->axes, features->axis_centres, 0};
    FDIV_TRY(fdiv_principal_axes(job, sample, pitch, layout->numbers.count, count, &axes));
    layout->principal.count = axes.count;
    return FDIV_OK;
}

fdiv_status fdiv_features_fit(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                              size_t split, fdiv_features *features)
{
    *features = (fdiv_features){.columns = FDIV_NEW(job, column_features, pair->width),
                                .layout.code_limits = FDIV_NEW(job, size_t, pair->width + 1)};
    fdiv_layout *layout = &features->layout;
    double *room = FDIV_NEW(job, double, 2 * (rows[FDIV_P].count + rows[FDIV_Q].count));
    if (!features->columns || !layout->code_limits || !room)
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_encoding_fit(job, pair, FDIV_SCALE_ROBUST, &features->encoding));
    features->encoding.limit = 1e100;
    FDIV_TRY(fit_numbers(job, pair, rows, split, room, features));
    fit_categories(pair, features);
    place_groups(layout);
    if (layout->numbers.count > FDIV_FEW_NUMBERS) {
        features->axes = FDIV_NEW(job, float, FDIV_MOST_AXES * layout->numbers.count);
        features->axis_centres = FDIV_NEW(job, float, FDIV_MOST_AXES);
        if (!features->axes || !features->axis_centres)
            return FDIV_NO_MEMORY;
    }
    fdiv_job passing = fdiv_job_apart(job);
    fdiv_status status = fit_summaries(&passing, pair, rows, room, &job->arena, features);
    fdiv_arena_free(&passing.arena);
    place_groups(layout);
    return status;
}
