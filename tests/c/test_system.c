/* What differs between systems. Files go to the folder that the test runs in. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

TEST(a_quota_is_read_from_either_version_of_control_groups)
{
    fdiv_quota first = fdiv_read_quota(CONTROL_GROUPS "/v1");
    fdiv_quota second = fdiv_read_quota(CONTROL_GROUPS "/v2");
    assert_true(first.processors == 0.5 && first.bytes == 0x1p30);
    assert_true(second.processors == 2.5 && second.bytes == 0x1p30);
    const char *const unlimited[] = {CONTROL_GROUPS "/v1_unlimited", CONTROL_GROUPS "/v2_unlimited",
                                     CONTROL_GROUPS "/absent"};
    for (size_t i = 0; i < FDIV_COUNT(unlimited); i++) {
        fdiv_quota none = fdiv_read_quota(unlimited[i]);
        assert_true(isinf(none.processors) && isinf(none.bytes));
    }
    assert_true(fdiv_processors() >= 1 && fdiv_memory_at_hand() > 1e6);
}

static void *fill_stack(void *filled)
{
    volatile unsigned char room[768 << 10];
    for (size_t i = sizeof room; i-- > 0;) /* downwards, so as to meet the guard page */
        room[i] = 1;
    *(int *)filled = room[0];
    return NULL;
}

/* Sorting alone takes 32 kB for each cluster within a cluster. */
TEST(a_thread_has_a_large_stack)
{
    int filled = 0;
    pthread_t other;
    assert_int_equal(fdiv_start_thread(&other, fill_stack, &filled), 0);
    pthread_join(other, NULL);
    assert_int_equal(filled, 1);
}

TEST(a_nan_counts_as_one)
{
    volatile double nan = NAN;
    assert_int_equal(isnan(nan) + isnan(-nan) + isnan((float)nan) + isfinite(nan), 3);
}

TEST(numbers_have_a_decimal_point_in_any_locale)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "German"))
        skip();
    char text[32], before = *localeconv()->decimal_point;
    fdiv_format(text, sizeof text, "%g %zu", 1.5, (size_t)1 << 40);
    assert_string_equal(text, "1.5 1099511627776");
    assert_true(fdiv_strtod("2.25", NULL) == 2.25 && *localeconv()->decimal_point == before);
    (void)setlocale(LC_ALL, "C");
}

static void assert_holds(FILE *file, const char *text)
{
    char found[32] = "";
    assert_int_equal(fread(found, 1, sizeof found - 1, file), strlen(text));
    assert_string_equal(found, text);
    (void)fclose(file);
}

static void fail_halfway(FILE *out, const void *context)
{
    (void)fputs(context, out);
    (void)fflush(out);
    int read_only = open(CONTROL_GROUPS "/v2/cpu.max", O_RDONLY);
    assert_true(dup2(read_only, fileno(out)) >= 0 && close(read_only) == 0);
    (void)fputs(context, out);
}

TEST(a_file_is_replaced_whole_or_not_at_all)
{
    const char *path = "written.bin", *bytes = "a\nb\x1a\r\n";
    assert_int_equal(fdiv_write_file(path, "the first", 9), 0);
    assert_int_equal(fdiv_write_file(path, bytes, strlen(bytes)), 0);
    assert_int_not_equal(fdiv_write_file_with(path, fail_halfway, "half"), 0);
    assert_holds(fopen(path, "rb"), bytes);
    assert_int_equal(fdiv_write_file("absent/written.bin", "", 0), ENOENT);
    fdiv_remove_file(path);
}

TEST(a_name_may_be_any_unicode)
{
    const char *path = "\xc3\xa9\xe6\x97\xa5.bin";
    FILE *again = NULL;
    assert_int_equal(fdiv_write_file(path, "x", 1), 0);
    assert_int_equal(fdiv_create_file(path, path, &again), EEXIST);
    assert_int_equal(fdiv_rename_file(path, "renamed.bin"), 0);
    assert_holds(fopen("renamed.bin", "rb"), "x");
    fdiv_remove_file("renamed.bin");
}

TEST(an_unnamed_file_is_read_back)
{
    FILE *file = NULL;
    assert_int_equal(fdiv_create_unnamed(&file), 0);
    assert_true(fputs("a\nb\x1a", file) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    assert_holds(file, "a\nb\x1a");
}

static void *count_under_the_lock(void *count)
{
    for (int round = 0; round < 20; round++) {
        int lock = -1;
        if (fdiv_lock_file("counted", &lock) != 0)
            break;
        int seen = *(atomic_int *)count;
        fdiv_pause(100000);
        *(atomic_int *)count = seen + 1;
        fdiv_unlock_file(lock);
    }
    return NULL;
}

TEST(holders_of_a_lock_take_turns)
{
    atomic_int count = 0;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, count_under_the_lock, &count), 0);
    count_under_the_lock(&count);
    pthread_join(other, NULL);
    assert_int_equal(count, 40);
    fdiv_remove_file("counted.lock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quota_is_read_from_either_version_of_control_groups),
        cmocka_unit_test(a_thread_has_a_large_stack),
        cmocka_unit_test(a_nan_counts_as_one),
        cmocka_unit_test(numbers_have_a_decimal_point_in_any_locale),
        cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(a_name_may_be_any_unicode),
        cmocka_unit_test(an_unnamed_file_is_read_back),
        cmocka_unit_test(holders_of_a_lock_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
