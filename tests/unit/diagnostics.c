/* Names, descriptions and the last error. */
#include <pthread.h>
#include <stdio.h>

#include "support/check.h"

TestSuite(diagnostics, .timeout = TEST_TIMEOUT);

Test(diagnostics, names)
{
    static const char *const backends[] = {"default", "auto", "serial", "omp", "cuda"};
    for (int i = 0; i < COUNT(backends); i++)
        cr_expect_str_eq(parprim_backend_name(i), backends[i]);
    cr_expect_null(parprim_backend_name(COUNT(backends)));
    cr_expect_null(parprim_backend_name(-1));

#define expect_named(status) cr_expect_str_eq(parprim_status_name(status), #status)
    expect_named(PARPRIM_OK);
    expect_named(PARPRIM_ERR_ARGUMENT);
    expect_named(PARPRIM_ERR_UNSUPPORTED);
    expect_named(PARPRIM_ERR_UNAVAILABLE);
    expect_named(PARPRIM_ERR_MEMORY);
    expect_named(PARPRIM_ERR_DEVICE);
    expect_named(PARPRIM_ERR_OVERFLOW);
    cr_expect_not_null(parprim_status_name(-1));
    cr_expect_not_null(parprim_status_name(PARPRIM_ERR_OVERFLOW + 1));

    cr_expect_str_eq(parprim_version(), PROJECT_VERSION);
}

Test(diagnostics, a_description_is_cut_to_fit)
{
    const parprim_policy serial = {PARPRIM_SERIAL};
    char whole[100], cut[] = "xxxxxx";
    assert_ok(parprim_policy_describe(&serial, whole, sizeof whole));
    assert_ok(parprim_policy_describe(&serial, cut, 4));
    cr_expect(memcmp(cut, whole, 3) == 0 && memcmp(cut + 3, "\0xx", 3) == 0);
    assert_ok(parprim_policy_describe(&serial, NULL, 0));
    assert_status(parprim_policy_describe(&serial, NULL, 4), PARPRIM_ERR_ARGUMENT);
}

static void *fail_on_this_thread(void *had_no_message)
{
    *(bool *)had_no_message = !*parprim_last_error();
    parprim_sort_raw(NULL, PARPRIM_I32, NULL, -22, 0);
    return NULL;
}

Test(diagnostics, a_message_outlasts_successes_and_other_threads_failures)
{
    const parprim_policy serial = {PARPRIM_SERIAL};
    assert_status(parprim_sort_raw(&serial, PARPRIM_I32, NULL, -11, 0), PARPRIM_ERR_ARGUMENT);

    pthread_t thread;
    bool had_no_message = false;
    pthread_create(&thread, NULL, fail_on_this_thread, &had_no_message);
    pthread_join(thread, NULL);
    assert_ok(parprim_sort_raw(&serial, PARPRIM_I32, NULL, 0, 0));
    cr_expect(had_no_message);
    expect_message("n is -11");
}
