#include "jobs/frontier.h"

void fdiv_put_share(fdiv_result *record, fdiv_interval_estimate share)
{
    fdiv_put_number(record, "value", share.value);
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, share.low);
    fdiv_put_number(interval, NULL, share.high);
}

void fdiv_put_frontier(fdiv_result *result, const fdiv_frontier *frontier)
{
    static const char *const names[FDIV_SIDES] = {"precision", "recall"};
    fdiv_result *record = fdiv_put_record(result, "frontier");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_share(fdiv_put_record(record, names[side]), frontier->covered[side]);
    fdiv_put_share(fdiv_put_record(record, "area"), frontier->area);
    fdiv_result *curve = fdiv_put_record(record, "curve");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_array(curve, names[side], frontier->curve[side], FDIV_FRONTIER_POINTS);
}
