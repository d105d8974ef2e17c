/* Preloaded by scripts/test-aarch64. Criterion executes its own program again for each test, which
 * the host's kernel cannot run, so this starts it in a new emulator instead. */
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

int execve(const char *path, char *const argv[], char *const envp[])
{
    const char *command[MAX_ARGUMENTS + 1] = {QEMU, "-0", argv[0], path};
    for (int from = 1, to = 4; argv[from] && to < MAX_ARGUMENTS;)
        command[to++] = argv[from++];
    return (int)syscall(SYS_execve, QEMU, command, envp);
}
