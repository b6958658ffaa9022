/* Criterion starts each test as a new program, which the kernel cannot do for another machine's.
 * So a cross build has that go through qemu too, which finds QEMU_LD_PREFIX in the environment. */
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int execve(const char *path, char *const argv[],
                                                  char *const envp[])
{
    const char *const words[] = {"/usr/bin/qemu-aarch64", "-0", argv[0], path, NULL};
    return (int)syscall(SYS_execve, words[0], words, envp);
}
