/* Reads the methods that a call noted from the library's log. */
#include "methods.h"

#include <stdlib.h>

#include "capture.h"
#include "check.h"
#include "text.h"

static bool watching, reading;
static const char *latest_case;
static char noted[2000]; /* each name between ", " and "," */

void watch_methods(void)
{
    setenv("PARPRIM_LOG", "methods", true);
    watching = true;
}

void watch_cpu_methods(void)
{
    require_cpu();
    watch_methods();
}

void watch_cuda_methods(void)
{
    if (!testing_cuda())
        cr_skip_test("these are the GPU's methods");
    watch_methods();
}

void start_reading_log(void)
{
    reading = watching;
    if (reading)
        capture_start();
}

void stop_reading_log(const char *call)
{
    static const char marker[] = ": methods: ";
    if (!reading)
        return;
    reading = false;
    const char *log = capture_stop();
    if (!call)
        return;
    latest_case = call;
    strcpy(noted, ",");
    while ((log = strstr(log, marker))) {
        log += strlen(marker);
        append(noted, sizeof noted, " %.*s,", (int)strcspn(log, "\n"), log);
    }
}

bool method_ran(const char *name)
{
    cr_assert(latest_case, "the suite must watch methods, and a check must come first");
    char wanted[200];
    snprintf(wanted, sizeof wanted, ", %s,", name);
    return strstr(noted, wanted);
}

void expect_method_at(bool expected, const char *name, const char *file, int line)
{
    cr_expect(method_ran(name) == expected, "%s:%d: \"%s\" %s in %s\n  The methods were:%s", file,
              line, name, expected ? "did not run" : "ran", latest_case, noted + 1);
}

bool has_wide_vectors(void)
{
    char text[64];
    assert_ok(parprim_policy_describe(&(parprim_policy){.backend = PARPRIM_SERIAL}, text, 64));
    return !strstr(text, "baseline");
}

void check_method_of_threads(test_case c, const char *name)
{
    const parprim_policy serial = {PARPRIM_SERIAL}, threads = {PARPRIM_OMP, .threads = 3};
    check_with(&serial, c);
    expect_no_method(name);
    if (parprim_policy_check(&threads) != PARPRIM_OK)
        return;
    check_with(&threads, c);
    expect_method(name);
}
