#include "synthetic/neighbours.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "kernels/distances.h"
#include "kernels/learning.h"

#include <string.h>

enum { LEAF_SIZE = 512, MOST_EXACT = 8 * LEAF_SIZE, QUERIES_A_TASK = 1024, TREES_AT_ONCE = 8 };

/* Places in the search's candidates, or in its queries. */
typedef struct {
    uint32_t *places;
    size_t count;
} part;

typedef struct {
    part candidates, queries;
} node;

typedef struct {
    const fdiv_search *search;
    fdiv_nearest *nearest;
    node root;
    size_t most_levels;
    node *leaves; /* one with many queries stands here several times, each with some of them */
    size_t leaf_count;
    fdiv_random random;
    float *direction;
    uint32_t *spare;
} tree;

static const float *vector_of(const fdiv_search *search, uint32_t row)
{
    return search->vectors.at + row * search->vectors.pitch;
}

/* A node's rows lie scattered in memory, so each is fetched some steps before its turn. */
static const float *next_vector(const fdiv_search *search, const uint32_t *rows, part all, size_t i)
{
    enum { ahead = 8 };
    if (i + ahead < all.count) {
        const float *later = vector_of(search, rows[all.places[i + ahead]]);
        for (size_t f = 0; f < search->vectors.pitch; f += FDIV_MAX_LANES)
            __builtin_prefetch(later + f);
    }
    return vector_of(search, rows[all.places[i]]);
}

/* ---- Growing a tree ------------------------------------------------------------------------ */

static const float *random_candidate(tree *self, part candidates)
{
    size_t place = candidates.places[fdiv_random_below(&self->random, candidates.count)];
    return vector_of(self->search, self->search->candidates[place]);
}

/* A random sum of differences of candidates: they spread along it far more than noise would move
 * them, and even discrete ones seldom tie. */
static void draw_direction(tree *self, part candidates)
{
    enum { differences = 8 };
    size_t width = self->search->vectors.width;
    memset(self->direction, 0, width * sizeof *self->direction);
    for (int k = 0; k < differences; k++) {
        const float *from = random_candidate(self, candidates);
        const float *to = random_candidate(self, candidates);
        float weight = (float)fdiv_random_normal(&self->random), length = 1e-30F;
        for (size_t f = 0; f < width; f++)
            length += (to[f] - from[f]) * (to[f] - from[f]);
        for (size_t f = 0; f < width; f++)
            self->direction[f] += weight / sqrtf(length) * (to[f] - from[f]);
    }
}

static double position_of(const fdiv_job *job, const tree *self, const float *vector)
{
    return fdiv_learning_kernels_for(job->isa)->dot(self->direction, vector,
                                                    self->search->vectors.pitch);
}

/* Between the two middle positions of some candidates. */
static double draw_cut(const fdiv_job *job, tree *self, part candidates)
{
    enum { drawn = 64 };
    double positions[2 * drawn];
    for (size_t i = 0; i < drawn; i++)
        positions[i] = position_of(job, self, random_candidate(self, candidates));
    fdiv_sort(positions, drawn, positions + drawn);
    return (positions[drawn / 2 - 1] + positions[drawn / 2]) / 2;
}

/* Keeps the rows below the cut in `all`, in their order, and returns the others. */
static part split(const fdiv_job *job, const tree *self, const uint32_t *rows, double cut,
                  part *all)
{
    size_t low = 0, high = 0;
    for (size_t i = 0; i < all->count; i++) {
        uint32_t place = all->places[i];
        if (position_of(job, self, next_vector(self->search, rows, *all, i)) < cut)
            all->places[low++] = place;
        else
            self->spare[high++] = place;
    }
    all->count = low;
    return (part){memcpy(all->places + low, self->spare, high * sizeof *self->spare), high};
}

static void add_leaf(tree *self, node leaf)
{
    for (size_t first = 0; first < leaf.queries.count; first += QUERIES_A_TASK) {
        part some = {leaf.queries.places + first,
                     fdiv_min(leaf.queries.count - first, QUERIES_A_TASK)};
        self->leaves[self->leaf_count++] = (node){leaf.candidates, some};
    }
}

/* Candidates that no cut parts are all but equal, so a leaf of them stands for the rest. */
static fdiv_status grow(fdiv_job *job, tree *self, node low, size_t levels)
{
    if (low.candidates.count <= LEAF_SIZE || low.queries.count == 0 || levels == 0) {
        low.candidates.count = fdiv_min(low.candidates.count, MOST_EXACT);
        add_leaf(self, low);
        return FDIV_OK;
    }
    draw_direction(self, low.candidates);
    double cut = draw_cut(job, self, low.candidates);
    node high = {.candidates = split(job, self, self->search->candidates, cut, &low.candidates)};
    if (low.candidates.count > 0) /* or else the queries stay with the candidates */
        high.queries = split(job, self, self->search->queries, cut, &low.queries);
    else
        low.candidates = high.candidates;
    FDIV_TRY(fdiv_advance(job, 0));
    FDIV_TRY(grow(job, self, low, levels - 1));
    return grow(job, self, high, levels - 1);
}

static fdiv_status grow_tree(fdiv_job *job, void *context, size_t index)
{
    tree *self = (tree *)context + index;
    return grow(job, self, self->root, self->most_levels);
}

/* ---- Searching its leaves ------------------------------------------------------------------ */

/* An earlier tree may have offered the same row. */
static void offer(fdiv_nearest *nearest, uint32_t row, float square)
{
    unsigned is_known = 0;
    for (uint32_t k = 0; k < FDIV_NEAREST; k++) /* with no branch, which would often be missed */
        is_known |= (nearest->rows[k] == row) & (k < (uint32_t)nearest->count);
    if (is_known)
        return;
    nearest->count += nearest->count < FDIV_NEAREST;
    size_t k = nearest->count - 1;
    for (; k > 0 && nearest->squares[k - 1] > square; k--) {
        nearest->squares[k] = nearest->squares[k - 1];
        nearest->rows[k] = nearest->rows[k - 1];
    }
    nearest->squares[k] = square;
    nearest->rows[k] = row;
}

static void offer_all(fdiv_isa isa, const tree *self, part candidates, uint32_t query,
                      const float *squares)
{
    fdiv_nearest *nearest = &self->nearest[query];
    const float *farthest = &nearest->squares[FDIV_NEAREST - 1];
    uint32_t near[MOST_EXACT];
    size_t count = fdiv_distances_kernels_for(isa)->list_within(
        squares, candidates.count, nearest->count == FDIV_NEAREST ? *farthest : INFINITY, near);
    for (const uint32_t *i = near; i < near + count; i++) {
        if (nearest->count == FDIV_NEAREST && squares[*i] >= *farthest)
            continue;
        uint32_t row = self->search->candidates[candidates.places[*i]];
        if (row != self->search->queries[query])
            offer(nearest, row, squares[*i]);
    }
}

static fdiv_status search_leaf(fdiv_job *job, void *context, size_t index)
{
    const tree *self = context;
    const fdiv_search *search = self->search;
    part candidates = self->leaves[index].candidates, queries = self->leaves[index].queries;
    size_t width = search->vectors.width;
    size_t padded = fdiv_round_up(candidates.count, FDIV_DISTANCES_STEP);
    float *gathered = FDIV_NEW(job, float, (width + FDIV_QUERIES_AT_ONCE) * padded);
    float *squares = gathered + width * padded;
    for (size_t i = 0; i < candidates.count; i++) {
        const float *vector = next_vector(search, search->candidates, candidates, i);
        for (size_t f = 0; f < width; f++)
            gathered[fdiv_place_of_feature(width, i, f)] = vector[f];
    }
    for (size_t first = 0; first < queries.count; first += FDIV_QUERIES_AT_ONCE) {
        const float *vectors[FDIV_QUERIES_AT_ONCE];
        size_t count = fdiv_min(queries.count - first, FDIV_QUERIES_AT_ONCE);
        for (size_t k = 0; k < FDIV_QUERIES_AT_ONCE; k++)
            vectors[k] = vector_of(search, search->queries[queries.places[first + k % count]]);
        fdiv_distances_kernels_for(job->isa)->measure((fdiv_candidates){gathered, width, padded},
                                                      vectors, squares);
        for (size_t k = 0; k < count; k++)
            offer_all(job->isa, self, candidates, queries.places[first + k], squares + k * padded);
    }
    return fdiv_advance(job, queries.count);
}

static fdiv_status all_places(fdiv_job *job, size_t count, part *all)
{
    *all = (part){FDIV_NEW(job, uint32_t, count), count};
    for (size_t i = 0; i < count; i++)
        all->places[i] = (uint32_t)i;
    return FDIV_OK;
}

/* Every entry of `leaves` has a query of its own. */
static fdiv_status start_tree(fdiv_job *job, size_t index, tree *self)
{
    const fdiv_search *search = self->search;
    self->random = fdiv_random_stream(job->seed, "forest", index);
    self->leaves = FDIV_NEW(job, node, search->query_count);
    self->direction = FDIV_NEW(job, float, search->vectors.pitch);
    self->spare = FDIV_NEW(job, uint32_t, fdiv_max(search->candidate_count, search->query_count));
    FDIV_TRY(all_places(job, search->candidate_count, &self->root.candidates));
    return all_places(job, search->query_count, &self->root.queries);
}

/* Each level may part a copy from its source, so a deeper forest has more trees. Several are grown
 * at once, and then searched in their order. */
fdiv_status fdiv_find_nearest(fdiv_job *job, const fdiv_search *search, fdiv_nearest *nearest)
{
    size_t candidates = search->candidate_count, queries = search->query_count;
    size_t depth = candidates > MOST_EXACT ? (size_t)ceil(log2((double)candidates / LEAF_SIZE)) : 0;
    size_t trees = depth > 0 ? 2 * depth : 1;
    double nanoseconds = 0.1 * (double)(queries * LEAF_SIZE * search->vectors.pitch);
    fdiv_stage(job, "looking for copies", trees * queries);
    for (size_t first = 0, count = 0; first < trees; first += count) {
        fdiv_arena mark = job->arena;
        count = fdiv_workers(job, fdiv_min(trees - first, TREES_AT_ONCE), nanoseconds);
        tree *some = FDIV_NEW(job, tree, count);
        for (size_t t = 0; t < count; t++) {
            some[t] = (tree){search, nearest, .most_levels = 3 * depth};
            FDIV_TRY(start_tree(job, first + t, &some[t]));
        }
        FDIV_TRY(fdiv_parallel(job, count, count, grow_tree, some));
        for (tree *self = some; self < some + count; self++)
            FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, self->leaf_count, nanoseconds),
                                   self->leaf_count, search_leaf, self));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}
