#include "support.h"

#include "base/calendar.h"

#include <string.h>
#include <time.h>

static int days_in(int64_t year, int month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
}

TEST(every_day_follows_the_one_before)
{
    int64_t seconds = -62135596800 + 3723; /* 01:02:03 on the first day of the year 1, a Monday */
    for (int64_t year = 1, count = 0; year <= 2500; year++)
        for (int month = 1; month <= 12; month++)
            for (int day = 1; day <= days_in(year, month); day++, count++, seconds += FDIV_DAY) {
                fdiv_date date = {year, month, day, 1, 2, 3, 0}, found = fdiv_date_of(seconds);
                assert_true(fdiv_seconds_of(date) == seconds);
                assert_memory_equal(&date, &found, sizeof date);
                assert_int_equal(fdiv_weekday(seconds), count % 7);
            }
}

TEST(a_date_is_spelt_as_far_as_it_goes)
{
    assert_string_equal(fdiv_spell_date(0, 'T').text, "1970-01-01");
    assert_string_equal(fdiv_spell_date(-1, 'T').text, "1969-12-31T23:59:59");
    assert_string_equal(fdiv_spell_date(951782400.25, ' ').text, "2000-02-29 00:00:00.250000");
    assert_string_equal(fdiv_spell_date(1e12, ' ').text, "");
    assert_string_equal(fdiv_spell_date(NAN, ' ').text, "");
}

TEST(a_date_is_read_only_if_its_format_fits)
{
    const char *text = "thursday, 1 JAN 70 1:30:00 +01:30!", *at = text;
    fdiv_date date = {0};
    assert_false(fdiv_read_date_part(&at, "%a, %d %m", &date));
    assert_true(at == text && date.day == 0);
    assert_true(fdiv_read_date_part(&at, "%a, %d %b %y %H:%M:%S %z", &date));
    assert_true(*at == '!' && fdiv_seconds_of(date) == 0);
}

#ifdef __GLIBC__
TEST(reading_agrees_with_strptime)
{
    static const char *const pieces[] = {"0",  "1",    "2",     "3",    "7",   "9",
                                         "12", "2024", "-",     ":",    "+",   " ",
                                         "Z",  "May",  "march", "SEPT", "Tue", "tuesday"};
    static const char *const formats[] = {"%Y-%m-%d", "%d %b %y", "%Y%m%d", "%H%M%S",
                                          "%H:%M",    "%a %d",    " %z"};
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    int fits[FDIV_COUNT(formats)] = {0};
    for (int run = 0; run < 100000; run++) {
        char text[64] = "", *end = text;
        for (int piece = 0; piece <= run % 6; piece++)
            end = fdiv_copy_text(end, pieces[fdiv_random_below(&random, FDIV_COUNT(pieces))]);
        for (size_t k = 0; k < FDIV_COUNT(formats); k++) {
            struct tm parts = {.tm_year = 70, .tm_mday = 1};
            fdiv_date date = {.year = 1970, .month = 1, .day = 1};
            const char *at = text, *expected = strptime(text, formats[k], &parts);
            if ((fdiv_read_date_part(&at, formats[k], &date) ? at : NULL) != expected)
                fail_msg("'%s' is read otherwise as '%s'", text, formats[k]);
            long zone = parts.tm_gmtoff;
            assert_true(!expected || fdiv_seconds_of(date) == timegm(&parts) - zone);
            fits[k] += expected != NULL;
        }
    }
    for (size_t k = 0; k < FDIV_COUNT(formats); k++)
        assert_true(fits[k] > 0);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_follows_the_one_before),
        cmocka_unit_test(a_date_is_spelt_as_far_as_it_goes),
        cmocka_unit_test(a_date_is_read_only_if_its_format_fits),
#ifdef __GLIBC__
        cmocka_unit_test(reading_agrees_with_strptime),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
