/* For a test that aims at one method: asserts that the method ran, from the line that
 * PARPRIM_LOG=methods prints for each call.
 *
 *     TestSuite(sort_methods, .init = watch_methods, .timeout = TEST_TIMEOUT);
 *     ...
 *     check(c);
 *     expect_method("counting sort");
 */
#ifndef TESTS_METHODS_H
#define TESTS_METHODS_H

#include "case.h"

/* A suite's `init`, since the library reads the variable once. The last two skip the suite on the
 * other kind of backend. */
void watch_methods(void);
void watch_cpu_methods(void);
void watch_cuda_methods(void);

/* Whether the call of the latest check noted a method of exactly this name. */
bool method_ran(const char *name);

#define expect_method(name) expect_method_if(true, name)
#define expect_no_method(name) expect_method_if(false, name)

/* Expects the method to have run if the condition holds, and not to have run otherwise. */
#define expect_method_if(condition, name) expect_method_at(condition, name, __FILE__, __LINE__)
void expect_method_at(bool expected, const char *name, const char *file, int line);

/* Checks a case on the serial backend, which must not run the method, and then on several threads,
 * which must. */
void check_method_of_threads(test_case c, const char *name);

/* Whether the CPU has more than the baseline's vectors, which sort many bare keys stably. */
bool has_wide_vectors(void);

/* A check puts these around each step of a trial. They do nothing unless methods are watched.
 * `call` names the case after the step that makes the call, and is null after the others. */
void start_reading_log(void);
void stop_reading_log(const char *call);

#endif
