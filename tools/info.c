/* parprim-info: lists each backend, and either what it would run on or why it cannot run.
 *
 * The exit status is 1 if a program that passes no policy would fail, as it does when
 * PARPRIM_BACKEND is misspelt or names a backend that cannot run here.
 */
#include <parprim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_backend(parprim_backend backend)
{
    const parprim_policy policy = {.backend = backend};
    char description[256];
    printf("%-8s ", parprim_backend_name(backend));
    if (parprim_policy_describe(&policy, description, sizeof description) == PARPRIM_OK)
        puts(description);
    else /* less the function's name, with which every message starts */
        puts(strchr(parprim_last_error(), ' ') + 1);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        const int asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("Usage: parprim-info\n"
              "Lists parprim's backends, and what each would run on or why it cannot run.\n",
              asked ? stdout : stderr);
        return asked ? 0 : 2;
    }

    const char *variable = getenv("PARPRIM_BACKEND");
    printf("parprim %s, with PARPRIM_BACKEND%s%s\n", parprim_version(), variable ? "=" : " unset",
           variable ? variable : "");
    for (parprim_backend backend = PARPRIM_DEFAULT; parprim_backend_name(backend); backend++)
        print_backend(backend);
    return parprim_policy_check(NULL) != PARPRIM_OK;
}
