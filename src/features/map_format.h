/* A feature map's stored form, which profiles and density ratios share (docs/profile-format.md). */
#ifndef FDIV_FEATURES_MAP_FORMAT_H
#define FDIV_FEATURES_MAP_FORMAT_H

#include "base/codec.h"
#include "data/schema.h"
#include "features/map.h"

/* Each column's linear scaling or one-hot features. Reading also arranges the features. */
void fdiv_code_column_maps(fdiv_codec *codec, const fdiv_schema *schema, bool numbers_first,
                           fdiv_feature_map *map);

void fdiv_code_normal_scores(fdiv_codec *codec, fdiv_normal_scores *scores);

#endif
