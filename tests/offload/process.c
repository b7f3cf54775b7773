// What a program can see of its own process.
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t heard[NSIG];
static void hear(int number) { ++heard[number]; }

// With no SA_RESTART.
static void handle(int number, void (*handler)(int)) {
  CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
}

SCENARIO(one_product) { multiply(192); }

SCENARIO(handlers) {
  handle(SIGUSR1, hear);
  handle(SIGHUP, SIG_IGN);
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGTERM);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  struct sigaction before[NSIG] = {0};
  for (int number = 1; number < NSIG; ++number) sigaction(number, NULL, &before[number]);
  multiply(shared_among_threads);
  sigprocmask(SIG_SETMASK, NULL, &mask);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction after = {0};
    sigaction(number, NULL, &after);
    CHECK(after.sa_handler == before[number].sa_handler && after.sa_flags == before[number].sa_flags);
    CHECK(sigismember(&mask, number) == (number == SIGTERM));
  }
  raise(SIGUSR1);
  CHECK(heard[SIGUSR1] == 1);
}

// Any other thread that did not block it would take it, and end the process.
SCENARIO(blocked_signal) {
  multiply(shared_among_threads);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGUSR2);
  sigprocmask(SIG_BLOCK, &one, NULL);
  kill(getpid(), SIGUSR2);
  CHECK(sigwaitinfo(&one, NULL) == SIGUSR2);
}

SCENARIO(divide_by_zero) {
  multiply(small);
  volatile int seven = 7, zero = 0;
  printf("%d\n", seven / zero);
}

SCENARIO(interruptions) {
  handle(SIGALRM, hear);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  multiply(shared_among_threads);
  CHECK(heard[SIGALRM] > 0);
}

// As a terminal sends it.
SCENARIO(group_signal) {
  CHECK(setpgid(0, 0) == 0);
  handle(SIGINT, hear);
  multiply(small);
  kill(0, SIGINT);
  multiply(small);
  CHECK(heard[SIGINT] == 1);
}

static sigjmp_buf escape;
static void jump_out(int number) { siglongjmp(escape, number); }
static void* multiply_in_thread(void* unused) {
  multiply(small);
  return unused;
}

// Needs a driver that hangs, so that the alarm comes during the call.
SCENARIO(long_jump) {
  handle(SIGALRM, jump_out);
  if (sigsetjmp(escape, 1) == 0) {
    ualarm(500000, 0);
    multiply(small);
    pause();
  }
  multiply(small);
  pthread_t other;
  CHECK(pthread_create(&other, NULL, multiply_in_thread, NULL) == 0 && pthread_join(other, NULL) == 0);
}

static void count_fork(void) { ++heard[0]; }

SCENARIO(children) {
  handle(SIGCHLD, hear);
  handle(SIGPIPE, hear);
  pthread_atfork(count_fork, NULL, NULL);
  multiply(small);
  multiply(small);
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  CHECK(heard[SIGCHLD] == 0 && heard[SIGPIPE] == 0 && heard[0] == 0);
}

// As the first process of a container does.
SCENARIO(children_of_a_reaper) {
  CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  children();
}

SCENARIO(ignored_children) {
  handle(SIGCHLD, SIG_IGN);
  multiply(small);
}

enum { descriptors = 32 };

SCENARIO(closed_and_reused_descriptors) {
  closefrom(3);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  multiply(small);
  for (int number = 0; number < descriptors; ++number)
    CHECK((fcntl(number, F_GETFD) >= 0) == (number == STDERR_FILENO));
  FILE* files[descriptors];
  for (int index = 0; index < descriptors; ++index) CHECK((files[index] = tmpfile()) != NULL);
  multiply(small);
  for (int index = 0; index < descriptors; ++index) CHECK(lseek(fileno(files[index]), 0, SEEK_END) == 0);
}

SCENARIO(end_of_a_pipe) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  multiply(small);
  close(ends[1]);
  CHECK(read(ends[0], &(char){0}, 1) == 0);
}

SCENARIO(error_number) {
  double* a = filled(small, 1);
  double* c = filled(small, 0);
  errno = EDOM;
  gemm(small, a, a, 0, c);
  CHECK(errno == EDOM && c[0] == small);
}

SCENARIO(forks) {
  multiply(shared_among_threads);
  pid_t (*const ways[])(void) = {fork, _Fork};
  for (int way = 0; way < 2; ++way) {
    const pid_t child = ways[way]();
    multiply(shared_among_threads);
    if (child == 0) _exit(0);
    int status = 1;
    CHECK(wait(&status) == child && status == 0);
  }
}

SCENARIO(last_thread_exits) {
  multiply(shared_among_threads);
  pthread_exit(NULL);
}

SCENARIO(change_of_folder) {
  CHECK(chdir("/") == 0);
  multiply(small);
}

SCENARIO(list_libraries) {
  multiply(small);
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int letter = 0; (letter = fgetc(maps)) != EOF;) putchar(letter);
}

// The helper holds the log's pipe open for as long as it lives.
SCENARIO(killed) {
  alarm(1);
  multiply(small);
  pause();
}

SCENARIO(becomes_cat) {
  multiply(small);
  close(STDERR_FILENO);
  execlp("cat", "cat", NULL);
}

// Afterwards, all the memory that the limit leaves is the program's.
SCENARIO(limited_memory) {
  multiply(900);
  enum { mebibytes = 440 };
  void* volatile block = malloc((size_t)mebibytes << 20);
  CHECK(block != NULL);
}
