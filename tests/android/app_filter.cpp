// `app_filter PROGRAM ARGUMENT...` runs it under a filter like Android's for apps, which traps
// every system call that is not listed. Those listed are a subset of the ones that bionic's
// SYSCALLS.TXT and its allowlists give to arm64 apps, so this is the stricter of the two.
//
// `app_filter` alone makes a trapped call on a second thread, and prints the errno.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <thread>
#include <vector>

constexpr unsigned kAllowed[] = {SYS_brk,
                                 SYS_clock_getres,
                                 SYS_clock_gettime,
                                 SYS_clock_nanosleep,
                                 SYS_clone,
                                 SYS_close,
                                 SYS_dup,
                                 SYS_dup3,
                                 SYS_execve,
                                 SYS_exit,
                                 SYS_exit_group,
                                 SYS_faccessat,
                                 SYS_fcntl,
                                 SYS_fdatasync,
                                 SYS_flock,
                                 SYS_fstat,
                                 SYS_fstatfs,
                                 SYS_fsync,
                                 SYS_ftruncate,
                                 SYS_futex,
                                 SYS_getcwd,
                                 SYS_getdents64,
                                 SYS_getegid,
                                 SYS_geteuid,
                                 SYS_getgid,
                                 SYS_getpid,
                                 SYS_getppid,
                                 SYS_getrusage,
                                 SYS_gettid,
                                 SYS_gettimeofday,
                                 SYS_getuid,
                                 SYS_inotify_add_watch,
                                 SYS_inotify_init1,
                                 SYS_ioctl,
                                 SYS_kill,
                                 SYS_lseek,
                                 SYS_madvise,
                                 SYS_mkdirat,
                                 SYS_mlock,
                                 SYS_mmap,
                                 SYS_mprotect,
                                 SYS_mremap,
                                 SYS_munlock,
                                 SYS_munmap,
                                 SYS_nanosleep,
                                 SYS_newfstatat,
                                 SYS_openat,
                                 SYS_pipe2,
                                 SYS_ppoll,
                                 SYS_prctl,
                                 SYS_pread64,
                                 SYS_prlimit64,
                                 SYS_ptrace,
                                 SYS_pwrite64,
                                 SYS_read,
                                 SYS_readlinkat,
                                 SYS_readv,
                                 SYS_renameat,
                                 SYS_restart_syscall,
                                 SYS_rt_sigaction,
                                 SYS_rt_sigprocmask,
                                 SYS_rt_sigreturn,
                                 SYS_rt_sigtimedwait,
                                 SYS_sched_getaffinity,
                                 SYS_sched_yield,
                                 SYS_set_tid_address,
                                 SYS_setpriority,
                                 SYS_statfs,
                                 SYS_sync_file_range,
                                 SYS_sysinfo,
                                 SYS_tgkill,
                                 SYS_timerfd_create,
                                 SYS_timerfd_settime,
                                 SYS_umask,
                                 SYS_uname,
                                 SYS_unlinkat,
                                 SYS_utimensat,
                                 SYS_wait4,
                                 SYS_write,
                                 SYS_writev};

int main(int count, char** arguments) {
  if (count == 1) {
    // Unfiltered, this fails with EINVAL.
    std::thread([] { std::printf("%d\n", syscall(SYS_set_robust_list, 0, 0) ? errno : 0); }).join();
    return 0;
  }
  std::vector<sock_filter> steps = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (unsigned number : kAllowed) {
    steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP));
  const sock_fprog program{static_cast<unsigned short>(steps.size()), steps.data()};
  char* no_environment[] = {nullptr};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) {
    execve(arguments[1], arguments + 1, no_environment);
  }
  std::perror("app_filter");
  return 126;
}
