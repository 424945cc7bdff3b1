#include "permutation/combiner.h"

#include "base/numeric.h"

static const struct {
    fdiv_view_kind kind;
    float any, all;
    const char *what;
} families[] = {
#define FAMILY(name, kind, any, all, what)                                                         \
    [FDIV_FAMILY_##name] = {FDIV_VIEW_##kind, (float)(any), (float)(all), what},
#include "permutation/families.def"
#undef FAMILY
};

fdiv_status fdiv_ledger_new(fdiv_job *job, const fdiv_splits *splits, fdiv_ledger *ledger)
{
    size_t lanes = splits->labels.lanes;
    *ledger = (fdiv_ledger){.splits = splits,
                            .kernels = fdiv_evidence_kernels_for(job->isa),
                            .scratch = FDIV_NEW(job, float, lanes)};
    double *sums = FDIV_NEW(job, double, 2 * lanes * FDIV_FAMILIES);
    for (size_t f = 0; f < FDIV_FAMILIES; f++, sums += 2 * lanes)
        ledger->accounts[f] = (fdiv_family_account){.any = sums, .all = sums + lanes};
    return FDIV_OK;
}

static void keep_best(fdiv_family_account *account, float score, fdiv_view_name view)
{
    fdiv_view_name best = account->best;
    bool is_earlier =
        view.first != best.first ? view.first < best.first : view.second < best.second;
    if (account->count == 0 || score > account->best_score ||
        (score == account->best_score && is_earlier)) {
        account->best_score = score;
        account->best = view;
    }
}

/* Whether a family's scores are broad enough to be near normal within a unit. Narrow ones are not:
 * a slow series may never visit a region that independent rows fill evenly. */
static bool is_broad(fdiv_view_family family)
{
    return family == FDIV_FAMILY_location || family == FDIV_FAMILY_spread ||
           family == FDIV_FAMILY_shape || family == FDIV_FAMILY_missing ||
           family == FDIV_FAMILY_categories || family == FDIV_FAMILY_alike_location ||
           family == FDIV_FAMILY_correlation || family == FDIV_FAMILY_coarse_grid;
}

void fdiv_ledger_enter(fdiv_ledger *ledger, fdiv_view_family family, fdiv_view_name view,
                       const fdiv_statistic *statistic)
{
    if (ledger->splits->is_lopsided && !is_broad(family))
        return;
    fdiv_family_account *account = &ledger->accounts[family];
    keep_best(account,
              ledger->kernels->weigh(statistic, ledger->splits->count, ledger->scratch,
                                     account->any, account->all),
              view);
    account->count++;
}

void fdiv_ledger_absorb(fdiv_ledger *ledger, const fdiv_ledger *other)
{
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        fdiv_family_account *to = &ledger->accounts[f];
        const fdiv_family_account *from = &other->accounts[f];
        if (from->count == 0)
            continue;
        keep_best(to, from->best_score, from->best);
        to->count += from->count;
        for (size_t split = 0; split < ledger->splits->count; split++) {
            to->any[split] += from->any[split];
            to->all[split] += from->all[split];
        }
    }
}

void fdiv_ledger_clear(fdiv_ledger *ledger)
{
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        fdiv_family_account *account = &ledger->accounts[f];
        if (account->count > 0)
            memset(account->any, 0, 2 * ledger->splits->labels.lanes * sizeof *account->any);
        account->count = 0;
    }
}

typedef struct {
    fdiv_best_view finding;
    float surprise, weight, score;
} candidate;

/* Of findings that leave no doubt, the simplest is the best. */
static bool explains_better(const candidate *a, const candidate *b, float beyond_doubt)
{
    if (a->surprise < beyond_doubt || b->surprise < beyond_doubt)
        return a->weight * a->surprise > b->weight * b->surprise;
    if (a->finding.is_diffuse != b->finding.is_diffuse)
        return b->finding.is_diffuse;
    if (a->finding.kind != b->finding.kind)
        return a->finding.kind < b->finding.kind;
    return a->score > 1.2F * b->score; /* the earlier families are the plainer */
}

fdiv_best_view fdiv_ledger_total(fdiv_ledger *ledger, float *total)
{
    const fdiv_evidence_kernels *kernels = ledger->kernels;
    size_t splits = ledger->splits->count;
    candidate best = {.finding = {.what = "location", .is_diffuse = true}};
    float weights = 0;
    memset(total, 0, ledger->splits->labels.lanes * sizeof *total);
    for (size_t f = 0; f < FDIV_FAMILIES; f++) {
        const fdiv_family_account *account = &ledger->accounts[f];
        bool is_lone = account->count == 1;
        for (int all = 0; account->count > 0 && all <= (!is_lone && families[f].all > 0); all++) {
            float weight =
                all ? families[f].all : families[f].any + (is_lone ? families[f].all : 0);
            if (all)
                kernels->score_all(account->all, splits, ledger->scratch);
            else
                kernels->score_any(account->any, account->count, splits, ledger->scratch);
            candidate found = {{families[f].kind, families[f].what, all, account->best},
                               kernels->add_surprise(ledger->scratch, splits, weight, total),
                               weight,
                               account->best_score};
            best = explains_better(&found, &best, 2 * (float)splits) ? found : best;
            weights += weight;
        }
    }
    for (size_t split = 0; weights > 0 && split < splits; split++)
        total[split] /= weights;
    return best.finding;
}
