#include "permutation/combiner.h"

static const struct {
    fdiv_view_kind kind;
    float max, sum;
    const char *what;
} families[] = {
#define FAMILY(name, kind, max, sum, what)                                                         \
    [FDIV_FAMILY_##name] = {FDIV_VIEW_##kind, (float)(max), (float)(sum), what},
#include "permutation/families.def"
#undef FAMILY
};

fdiv_status fdiv_combiner_new(fdiv_job *job, const fdiv_permutations *permutations,
                              fdiv_combiner *combiner)
{
    size_t lanes = permutations->labels.lanes;
    *combiner = (fdiv_combiner){.permutations = permutations,
                                .kernels = fdiv_evidence_kernels_for(job->isa),
                                .scratch = FDIV_NEW(job, float, lanes)};
    double *terms = FDIV_NEW(job, double, 2 * lanes * FDIV_FAMILIES);
    for (size_t f = 0; f < FDIV_FAMILIES; f++)
        combiner->families[f].terms = terms + 2 * lanes * f;
    return FDIV_OK;
}

/* Counts further statistics, of which the best has this score and view. */
static void count_in(fdiv_family_sums *sums, size_t count, float score, fdiv_view_name view)
{
    fdiv_view_name best = sums->best;
    bool is_earlier =
        view.first != best.first ? view.first < best.first : view.second < best.second;
    if (sums->count == 0 || score > sums->best_score || (score == sums->best_score && is_earlier)) {
        sums->best_score = score;
        sums->best = view;
    }
    sums->count += count;
}

void fdiv_combiner_add(fdiv_combiner *combiner, fdiv_view_family family, fdiv_view_name view,
                       const fdiv_statistic *statistic)
{
    const fdiv_permutations *permutations = combiner->permutations;
    fdiv_family_sums *sums = &combiner->families[family];
    float score = combiner->kernels->add(statistic, permutations->count, combiner->scratch,
                                         sums->terms, sums->terms + permutations->labels.lanes);
    count_in(sums, 1, score, view);
}

void fdiv_combiner_move(fdiv_combiner *to, fdiv_combiner *from)
{
    size_t length = 2 * from->permutations->labels.lanes;
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        fdiv_family_sums *sums = &from->families[f];
        if (sums->count == 0)
            continue;
        if (to)
            count_in(&to->families[f], sums->count, sums->best_score, sums->best);
        for (size_t i = 0; to && i < length; i++)
            to->families[f].terms[i] += sums->terms[i];
        memset(sums->terms, 0, length * sizeof *sums->terms);
        sums->count = 0;
    }
}

/* A family's max or sum statistic, with its observed 1 / p. */
typedef struct {
    size_t family;
    bool is_sum;
    float reciprocal, weight, score;
} candidate;

/* Of findings that leave no doubt, the simplest is the best. Earlier families are the simpler. */
static bool explains_better(candidate a, candidate b, float beyond_doubt)
{
    if (a.reciprocal < beyond_doubt || b.reciprocal < beyond_doubt)
        return a.weight * a.reciprocal > b.weight * b.reciprocal;
    if (a.is_sum != b.is_sum)
        return b.is_sum;
    if (families[a.family].kind != families[b.family].kind)
        return families[a.family].kind < families[b.family].kind;
    return a.score > (float)FDIV_TUNED(finding_margin) * b.score;
}

static fdiv_finding describe(const fdiv_combiner *combiner, candidate best)
{
    const fdiv_pair *pair = combiner->permutations->pair;
    fdiv_view_name view = combiner->families[best.family].best;
    fdiv_view_kind kind = families[best.family].kind;
    fdiv_finding found = {
        .kind = kind, .what = families[best.family].what, .is_diffuse = best.is_sum};
    if (best.is_sum)
        return found;
    if (kind == FDIV_VIEW_COLUMN || kind == FDIV_VIEW_PAIR || kind == FDIV_VIEW_RESIDUAL) {
        found.columns[0] = pair->columns[view.first].name;
        found.columns[1] = kind != FDIV_VIEW_COLUMN ? pair->columns[view.second].name : NULL;
    } else if (kind == FDIV_VIEW_OUTLYINGNESS) {
        found.what = view.first == FDIV_ISOLATION ? "their neighbours" : "the centre";
    } else if (kind == FDIV_VIEW_BALL) {
        const fdiv_rows *rows = combiner->permutations->taken;
        bool in_q = view.first >= rows[FDIV_P].count;
        found.table = &pair->side[in_q];
        found.row = fdiv_row_of(rows[in_q], view.first - in_q * rows[FDIV_P].count);
        found.share = view.second / (double)combiner->permutations->rows;
    }
    return found;
}

fdiv_finding fdiv_combiner_total(fdiv_combiner *combiner, float *total)
{
    const fdiv_evidence_kernels *kernels = combiner->kernels;
    size_t count = combiner->permutations->count, lanes = combiner->permutations->labels.lanes;
    candidate best = {.family = FDIV_FAMILY_location, .is_sum = true};
    float weights = 0;
    memset(total, 0, lanes * sizeof *total);
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        const fdiv_family_sums *sums = &combiner->families[f];
        bool has_sum =
            sums->count > 1 && families[f].sum > 0; /* or else the max has both weights */
        for (int is_sum = 0; sums->count > 0 && is_sum <= has_sum; is_sum++) {
            float weight =
                is_sum ? families[f].sum : families[f].max + (has_sum ? 0 : families[f].sum);
            if (is_sum)
                kernels->score_sum(sums->terms + lanes, count, combiner->scratch);
            else
                kernels->score_max(sums->terms, sums->count, count, combiner->scratch);
            float reciprocal = kernels->add_reciprocal(combiner->scratch, count, weight, total);
            candidate found = {f, is_sum, reciprocal, weight, sums->best_score};
            best = explains_better(found, best, 2 * (float)count) ? found : best;
            weights += weight;
        }
    }
    for (size_t i = 0; weights > 0 && i < count; i++)
        total[i] /= weights;
    return describe(combiner, best);
}
