// Runs a glibc program inside an Android app: `launcher PROGRAM ARGUMENT...`.
//
// Android's filter for apps answers a system call that bionic does not use with SIGSYS, and glibc
// makes two such calls as it starts. This parent traces the program and makes each of them fail
// with ENOSYS, as on an old kernel, which glibc expects. The refused call is never carried out.
// The program stops for signals alone, not for the calls that are allowed.
//
// It has no C library, since that would be killed in the same way.

#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <linux/elf.h>
#include <linux/errno.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <linux/signal.h>
#include <linux/uio.h>
#include <linux/wait.h>

namespace {

constexpr long kSignalSetBytes = 8;
constexpr int kCannotStart = 127, kBySignal = 128;

constexpr unsigned long bit(int signal) { return 1ul << (signal - 1); }
constexpr unsigned long kAwaited = bit(SIGCHLD) | bit(SIGHUP) | bit(SIGINT) | bit(SIGTERM);

template <typename A = long, typename B = long, typename C = long, typename D = long>
long call(long number, A a = 0, B b = 0, C c = 0, D d = 0) {
  register long x8 asm("x8") = number, x0 asm("x0") = (long)a, x1 asm("x1") = (long)b,
                   x2 asm("x2") = (long)c, x3 asm("x3") = (long)d, x4 asm("x4") = 0;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
  return x0;
}

[[noreturn]] void leave(int code) {
  for (;;) call(__NR_exit_group, code);
}

template <unsigned long kSize>
[[noreturn]] void fail(const char (&message)[kSize]) {
  call(__NR_write, 2, message, kSize - 1);
  leave(kCannotStart);
}

void block_only(unsigned long signals) {
  call(__NR_rt_sigprocmask, SIG_SETMASK, &signals, 0, kSignalSetBytes);
}

[[noreturn]] void become(char** command, char** environment, long parent) {
  call(__NR_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (call(__NR_getppid) != parent) leave(kCannotStart);
  if (call(__NR_ptrace, PTRACE_TRACEME) < 0) {
    fail("error: this system does not let the launcher trace the runtime\n");
  }
  block_only(0);
  call(__NR_execve, command[0], command, environment);
  fail("error: the launcher could not execute the runtime's loader\n");
}

bool turned_into_enosys(long thread) {
  siginfo_t cause;
  user_pt_regs registers;
  iovec place{&registers, sizeof registers};
  if (call(__NR_ptrace, PTRACE_GETSIGINFO, thread, 0, &cause) < 0 || cause.si_code != SYS_SECCOMP ||
      call(__NR_ptrace, PTRACE_GETREGSET, thread, NT_PRSTATUS, &place) < 0) {
    return false;
  }
  registers.regs[0] = -ENOSYS;
  return call(__NR_ptrace, PTRACE_SETREGSET, thread, NT_PRSTATUS, &place) == 0;
}

void resume(long thread, int signal) {
  // Tracing itself raises these two: after exec, and for each new thread.
  if (signal == SIGTRAP || signal == SIGSTOP) {
    siginfo_t cause;
    const bool breakpoint =
        call(__NR_ptrace, PTRACE_GETSIGINFO, thread, 0, &cause) == 0 && cause.si_code == TRAP_BRKPT;
    call(__NR_ptrace, PTRACE_SETOPTIONS, thread, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
    if (!breakpoint) signal = 0;
  } else if (signal == SIGSYS && turned_into_enosys(thread)) {
    signal = 0;
  }
  call(__NR_ptrace, PTRACE_CONT, thread, 0, signal);
}

[[noreturn]] void follow(long child) {
  for (;;) {
    const long signal = call(__NR_rt_sigtimedwait, &kAwaited, 0, 0, kSignalSetBytes);
    if (signal > 0 && signal != SIGCHLD) call(__NR_kill, child, signal);
    int status = 0;
    for (long thread; (thread = call(__NR_wait4, -1, &status, WNOHANG | __WALL)) > 0;) {
      const int killer = status & 0x7f, detail = status >> 8 & 0xff;
      if (killer == 0x7f) {
        resume(thread, detail);
      } else if (thread == child) {
        leave(killer ? kBySignal + killer : detail);
      }
    }
  }
}

}  // namespace

// The kernel's stack holds the count, the arguments, a null and the environment.
extern "C" [[noreturn]] void launch(long* stack) {
  char** arguments = reinterpret_cast<char**>(stack + 1);
  if (stack[0] < 2) fail("usage: launcher PROGRAM ARGUMENT...\n");
  // An inherited SIG_IGN would hide the child's stops and its exit code.
  static const struct sigaction kDefault = {};
  call(__NR_rt_sigaction, SIGCHLD, &kDefault, 0, kSignalSetBytes);
  block_only(kAwaited);
  const long self = call(__NR_getpid), child = call(__NR_clone, SIGCHLD);
  if (child < 0) fail("error: the launcher could not start a process\n");
  if (child == 0) become(arguments + 1, arguments + stack[0] + 1, self);
  follow(child);
}

asm(".text\n.global _start\n_start:\n  mov x0, sp\n  b launch");
